# Writes public tables that come with R packages, and that the learner's defaults were not chosen on, as CSV files.
# usage: Rscript untuned.R FOLDER
# It needs conda-forge's r-mlbench, r-modeldata, r-islr, r-kernlab, r-aer and r-cardata.

# Each entry is the package, the table, its target, and any columns that name the row or give the target away.
tables <- list(
  classification = c(
    "mlbench Glass Type", "mlbench Satellite classes", "mlbench Shuttle Class", "mlbench Sonar Class",
    "mlbench Vowel Class", "mlbench Zoo type",
    "modeldata ad_data Class", "modeldata attrition Attrition", "modeldata cells class case",
    "modeldata credit_data Status", "modeldata hpc_data class", "modeldata lending_club Class",
    "modeldata pd_speech class", "modeldata scat Species", "modeldata stackoverflow Remote",
    "ISLR Caravan Purchase", "ISLR College Private", "ISLR Default default", "ISLR OJ Purchase",
    "kernlab income INCOME", "kernlab musk Class", "kernlab promotergene Class",
    "AER HMDA deny", "AER HealthInsurance insurance", "AER SwissLabor participation",
    "carData BEPS vote", "carData Chile vote"
  ),
  regression = c(
    "mlbench Servo Class", "modeldata ames Sale_Price", "modeldata concrete compressive_strength",
    "modeldata Sacramento price", "ISLR Carseats Sales", "ISLR Hitters Salary", "ISLR Wage wage logwage",
    "AER CPS1988 wage"
  )
)

for (task in names(tables)) {
  folder <- file.path(commandArgs(trailingOnly = TRUE)[1], task)
  dir.create(folder, recursive = TRUE, showWarnings = FALSE)
  for (words in strsplit(tables[[task]], " ")) {
    table <- as.data.frame(get(data(list = words[2], package = words[1])))
    table <- table[!is.na(table[[words[3]]]), c(setdiff(names(table), words[-(1:2)]), words[3])]
    set.seed(0) # some come sorted, and a row's fold follows from its position
    path <- file.path(folder, paste0(tolower(words[2]), ".csv"))
    write.csv(table[sample(nrow(table)), ], path, row.names = FALSE, na = "")
  }
}
