# irace 4.4.0 and 4.4.1 assert that each race starts from the first instance, which only an elitist race does.
mend_non_elitist <- function() {
  if (packageVersion("irace") < "4" || packageVersion("irace") >= "4.4.2") return()
  race <- get("elitist_race", asNamespace("irace"))
  wrong <- quote(irace_assert(identical(sort(race_instances), seq_along(race_instances))))
  body(race) <- as.call(Filter(function(step) !identical(step, wrong), as.list(body(race))))
  compiler::enableJIT(0) # compiling so long a function again would take longer than it runs
  utils::assignInNamespace("elitist_race", race, "irace")
}
