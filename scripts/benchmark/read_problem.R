# Reads x and y from the folder in words[1], in the layout that glmnet likes best.
input <- file(file.path(words[1], "data"), "rb")
take <- function(count) readBin(input, "double", count)
size <- take(3)
x <- new("dgCMatrix", Dim = as.integer(size[1:2]), p = as.integer(take(size[2] + 1)), i = as.integer(take(size[3])),
         x = take(size[3]))
y <- take(size[1])
if (size[3] > 0.3 * size[1] * size[2]) x <- as.matrix(x)
