# Runs a peer on the five folds of one table, and prints a line for each: score, rules, conditions, seconds.
# usage: Rscript peers.R TABLE.csv classification|regression [FRESH.csv]
# With FRESH.csv there is one fit on the whole table, scored on the fresh rows.
arguments <- commandArgs(trailingOnly = TRUE)
regression <- arguments[2] == "regression"
table <- read.csv(arguments[1], na.strings = "", check.names = FALSE)
fold <- (seq_len(nrow(table)) - 1) %% 5
folds <- 0:4
if (length(arguments) > 2) {
  fresh <- read.csv(arguments[3], na.strings = "", check.names = FALSE)
  fold <- c(rep(1, nrow(table)), rep(0, nrow(fresh)))
  folds <- 0
  table <- rbind(table, fresh)
}

# C5.0 needs plain names and levels, and stops at a constant column.
plain <- function(column) factor(paste0("v", as.integer(factor(column))), exclude = "vNA")
y <- if (regression) table[[ncol(table)]] else plain(table[[ncol(table)]])
x <- as.data.frame(lapply(table[-ncol(table)], function(column) if (is.numeric(column)) column else plain(column)))
names(x) <- paste0("x", seq_along(x))
x <- x[sapply(x, function(column) length(unique(na.omit(column))) > 1)]

c50 <- function(x, y, test_x, test_y) {
  seconds <- system.time(model <- C50::C5.0(x, y, rules = TRUE))[["elapsed"]]
  conditions <- regmatches(model$rules, gregexpr('(?<=conds=")[0-9]+', model$rules, perl = TRUE))[[1]]
  c(mean(predict(model, test_x) == test_y), length(conditions), sum(as.integer(conditions)), seconds)
}

cart <- function(x, y, test_x, test_y) {
  set.seed(0)
  seconds <- system.time({
    tree <- rpart::rpart(y ~ ., cbind(x, y = y), cp = 0.0002, minsplit = 5)
    errors <- tree$cptable[, "xerror"]
    limit <- min(errors) + tree$cptable[which.min(errors), "xstd"]
    tree <- rpart::prune(tree, tree$cptable[which(errors <= limit)[1], "CP"])
  })[["elapsed"]]
  depths <- floor(log2(as.numeric(rownames(tree$frame))[tree$frame$var == "<leaf>"]))
  r2 <- 1 - sum((predict(tree, test_x) - test_y)^2) / sum((test_y - mean(test_y))^2)
  c(r2, length(depths), sum(depths), seconds)
}

peer <- if (regression) cart else c50
warm <- head(seq_along(y), 300)
invisible(try(peer(x[warm, ], y[warm], x[warm, ], y[warm]), silent = TRUE))
for (k in folds) cat(peer(x[fold != k, ], y[fold != k], x[fold == k, ], y[fold == k]), "\n")
