# Prints the seconds of mgcv's bam on a whole table, and its held-out loss on five folds, for additive.py.
# Usage: Rscript bam.R TABLE LOSS
suppressMessages(library(mgcv))
words <- commandArgs(TRUE)
rows <- read.csv(words[1])
for (name in names(rows)) {
  cells <- rows[[name]]
  if (is.character(cells))
    rows[[name]] <- if (all(grepl("^\\d{4}-\\d\\d-\\d\\d", cells))) as.numeric(as.Date(cells)) else factor(cells)
}
family <- switch(words[2], squared = gaussian(), poisson = poisson(), logistic = binomial())
if (words[2] == "logistic") rows$y <- as.integer(factor(rows$y)) - 1

fit <- function(train) {
  term <- function(name) {
    values <- length(unique(train[[name]]))
    if (is.factor(train[[name]]) || values < 5) name else sprintf("s(%s, k = %d)", name, min(10, values - 1))
  }
  formula <- reformulate(sapply(setdiff(names(train), "y"), term), "y")
  suppressWarnings(bam(formula, family, train, discrete = TRUE, nthreads = 2, drop.unused.levels = FALSE))
}

folds <- (seq_len(nrow(rows)) - 1) %% 5
means <- numeric(nrow(rows))
for (fold in 0:4) means[folds == fold] <- predict(fit(rows[folds != fold, ]), rows[folds == fold, ], type = "response")
deviance <- mean(family$dev.resids(rows$y, means, 1))
cat(system.time(fit(rows))[["elapsed"]], if (words[2] == "logistic") deviance / 2 else deviance, "\n")
