# The nearest class mean or, for a number, the mean of the five nearest labelled rows.
arguments <- commandArgs(trailingOnly = TRUE)
trials <- arguments[1]
output <- arguments[2]

# Read as text first, so that labels such as 007 and NA come back as they were written.
read <- function(name) {
  read.csv(file.path(trials, name), colClasses = "character", na.strings = NULL, check.names = FALSE)
}
numbers <- function(table) matrix(as.numeric(as.matrix(table)), nrow(table))

squared_distances <- function(a, b) outer(rowSums(a^2), rowSums(b^2), "+") - 2 * a %*% t(b)

index <- read("index.csv")
for (i in seq_len(nrow(index))) {
  labelled <- read(index$labelled[i])
  if (nrow(labelled) == 0) next
  set.seed(as.integer(index$seed[i]))

  # Numbers are scaled by their spread in all current rows. A category's indicators stay 0 or 1.
  columns <- subset(read(index$columns[i]), table == "current")
  spread <- apply(numbers(read(index$current[i])), 2, sd)
  spread[spread == 0 | columns$type == "category"] <- 1
  rows <- scale(numbers(labelled[-1]), FALSE, spread)
  test <- scale(numbers(read(index$test[i])), FALSE, spread)

  if (index$kind[i] == "number") {
    y <- as.numeric(labelled[[1]])
    means <- apply(squared_distances(test, rows), 1, function(d) mean(y[head(order(d), 5)]))
    writeLines(as.character(means), file.path(output, index$predictions[i]))
  } else {
    means <- rowsum(rows, labelled[[1]]) / as.vector(rowsum(rep(1, nrow(rows)), labelled[[1]]))
    scores <- -squared_distances(test, means) / 2
    writeLines(rownames(means)[max.col(scores, "first")], file.path(output, index$predictions[i]))
    odds <- exp(scores - apply(scores, 1, max))
    colnames(odds) <- rownames(means)
    write.csv(odds / rowSums(odds), file.path(output, index$probabilities[i]), row.names = FALSE)
  }
}
