# Fits glmnet at C = 1 down a path of 12 penalties, for table_peers.py.
# Usage: Rscript glmnet.R FOLDER FAMILY L1_RATIO TOLERANCE SECONDS
suppressMessages(library(glmnet))
words <- commandArgs(TRUE)
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "read_problem.R"))
ratio <- as.numeric(words[3])
# For least squares, glmnet scales the labels to unit variance, which divides its L2 penalty by their spread.
spread <- if (words[2] == "gaussian" && ratio == 0) sqrt(mean((y - mean(y))^2)) else 1
path <- spread / size[1] * 10^seq(3, 0, length.out = 12)
glmnet.control(fdev = 0, devmax = 1)

# R cannot interrupt compiled code, so the fit runs in a child that can be killed.
child <- parallel::mcparallel({
  glmnet(x[1:20, 1:2] + diag(20)[, 1:2], 1:20)  # loads what the first call needs
  start <- Sys.time()
  fit <- glmnet(x, y, words[2], alpha = ratio, lambda = path, standardize = FALSE, thresh = as.numeric(words[4]),
                maxit = 1e7)
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  c(seconds, unlist(lapply(c(coef(fit, s = min(path))), as.vector), use.names = FALSE))
})
result <- parallel::mccollect(child, wait = FALSE, timeout = as.numeric(words[5]) + 1)[[1]]
if (!is.numeric(result)) {
  tools::pskill(child$pid, tools::SIGKILL)
  quit(status = 1)
}
writeBin(result, file.path(words[1], "fit"))
