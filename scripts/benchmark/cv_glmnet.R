# Times cv.glmnet at its defaults, with row i in fold i %% 10, for searches.py.
# Usage: Rscript cv_glmnet.R FOLDER FAMILY L1_RATIO. Prints the seconds, the best mean score and the penalties.
suppressMessages(library(glmnet))
words <- commandArgs(TRUE)
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "read_problem.R"))
search <- function() {
  start <- Sys.time()
  found <- cv.glmnet(x, y, family = words[2], alpha = as.numeric(words[3]), foldid = (seq_along(y) - 1) %% 10 + 1)
  c(as.numeric(Sys.time() - start, units = "secs"), min(found$cvm), found$lambda)
}
invisible(cv.glmnet(matrix(rnorm(60), 30), rnorm(30)))  # loads what the first call needs
result <- search()
if (result[1] < 2) result[1] <- min(result[1], search()[1])
cat(format(result, digits = 17))
