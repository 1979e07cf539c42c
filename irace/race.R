# Runs irace on scenario.txt in the working directory. `ask_parent` is the launcher's Python callback.
suppressPackageStartupMessages(library(irace))
stopifnot(packageVersion("irace") >= "3.5")

# One line for each run: the configuration's ID, the instance, the seed, then name=value for each active parameter.
describe <- function(experiment) {
  values <- as.list(experiment$configuration)
  values <- values[!is.na(values)]
  id <- if (is.null(experiment$id_configuration)) experiment$id.configuration else experiment$id_configuration
  paste(c(id, experiment$instance, experiment$seed, paste0(names(values), "=", values)), collapse = "\t")
}

# irace saves this function in its log, so it finds the callback by name instead of holding it.
run_batch <- function(experiments, ...) {
  costs <- get("ask_parent", envir = globalenv())(vapply(experiments, describe, ""))
  lapply(costs, function(cost) list(cost = cost, time = NA))
}

# irace 4 spends what is left of the budget on one more race of the elites, and can fail to set that one up.
has_finished <- function() {
  file.exists("irace.Rdata") && isTRUE(read_logfile("irace.Rdata")$state$completed != "Incomplete")
}

race <- function() {
  # The same seed gives the same race, whatever the locale or a profile has set.
  options(scipen = 100, OutDec = ".", warn = 0)
  RNGkind("default", "default", "default")
  Sys.setlocale("LC_COLLATE", "C")
  scenario <- readScenario("scenario.txt")
  scenario <- utils::modifyList(scenario, without_sections(scenario$parameterFile))
  scenario$targetRunnerParallel <- run_batch
  if (isTRUE(scenario$elitist == 0)) mend_non_elitist()
  if (packageVersion("irace") >= "4") {
    tryCatch(irace_main(scenario), error = function(error) if (!has_finished()) stop(error))
  } else {
    # irace 3.5 cannot read first configurations where a range depends on another parameter.
    if (any(readParameters(scenario$parameterFile, digits = 15)$isDependent)) scenario$configurationsFile <- ""
    scenario$targetRunner <- function(...) NULL
    irace.main(scenario)
  }
  # What irace returns is in the order of the IDs. Its log has the elites of each iteration by rank.
  vapply(read_logfile("irace.Rdata")$allElites, paste, "", collapse = " ")
}
