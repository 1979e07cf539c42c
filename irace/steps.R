if (identical(get0("elitist", inherits = FALSE), 0)) {
  mend_non_elitist()
  postselection <- 0 # irace cannot add that race to one that was not elitist
}
list2env(without_sections(parameterFile), environment())
rm(mend_non_elitist, without_sections) # irace refuses names that it does not know

# For --max-time: irace takes only one budget, would count each run as a second, and would take a cost for a time.
if (any(startsWith(commandArgs(), "--max-time"))) maxExperiments <- 0
boundDigits <- 4
minMeasurableTime <- 0.0001
capping <- 0

# Hands each step of the race to one target runner that stays alive, since starting one takes longer than most runs.
# It uses all cores, or as many as `parallel` says.
targetRunnerParallel <- function(experiments, run_one, scenario, ...) {
  runner <- scenario$targetRunner
  if (!is.character(runner) || !startsWith(basename(runner), "autonsga-target-runner")) {
    return(parallel::mclapply(experiments, run_one, scenario = scenario, ..., mc.cores = max(1, scenario$parallel)))
  }
  requests <- vapply(experiments, function(experiment) {
    switches <- if (is.null(experiment$switches)) scenario$parameters$switches else experiment$switches
    flags <- irace::buildCommandLine(experiment$configuration, switches)
    paste("1 1", experiment$seed, experiment$instance, experiment$bound, flags)
  }, "")
  if (.Platform$OS.type == "windows") { # R has no named pipes there, so each step gets a process
    answers <- system2(runner, c("--serve", scenario$parallel), input = c(requests, ""), stdout = TRUE)
  } else {
    # Kept in an option, because irace saves this function and its surroundings in its log.
    if (is.null(getOption("autonsga.runner"))) {
      path <- tempfile()
      close(fifo(path, "w+"))
      input <- pipe(paste("exec", shQuote(runner), "--serve", scenario$parallel, ">", shQuote(path)), "w")
      output <- fifo(path, "r", blocking = TRUE)
      options(autonsga.runner = list(input = input, output = output))
      reg.finalizer(globalenv(), function(...) lapply(list(output, input), close), onexit = TRUE) # waits for it
    }
    pipes <- getOption("autonsga.runner")
    options(autonsga.runner = NULL) # an interrupted step leaves its answers in the pipe
    answers <- tryCatch({
      writeLines(c(requests, ""), pipes$input)
      flush(pipes$input)
      readLines(pipes$output, length(requests))
    }, error = function(error) NULL)
    if (length(answers) == length(requests)) options(autonsga.runner = pipes)
  }
  if (length(answers) != length(requests)) stop("the target runner failed, as it says above.", call. = FALSE)
  lapply(strsplit(answers, " "), function(numbers) {
    time <- if (scenario$maxTime > 0) max(as.numeric(numbers[2]), scenario$minMeasurableTime) else NA
    list(cost = as.numeric(numbers[1]), time = time)
  })
}
