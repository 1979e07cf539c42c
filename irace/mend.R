# irace 4.4.0 and 4.4.1 assert that each race starts from the first instance, which only an elitist race does.
mend_non_elitist <- function() {
  if (packageVersion("irace") < "4" || packageVersion("irace") >= "4.4.2") return()
  race <- get("elitist_race", asNamespace("irace"))
  wrong <- quote(irace_assert(identical(sort(race_instances), seq_along(race_instances))))
  body(race) <- as.call(Filter(function(step) !identical(step, wrong), as.list(body(race))))
  compiler::enableJIT(0) # compiling so long a function again would take longer than it runs
  utils::assignInNamespace("elitist_race", race, "irace")
}

# irace 3.5 knows no sections in a parameter file. These settings say the same to it.
without_sections <- function(file) {
  lines <- trimws(sub("#.*", "", readLines(file, warn = FALSE)))
  is_header <- startsWith(lines, "[")
  if (packageVersion("irace") >= "4" || !any(is_header)) return(list())
  section <- c("", lines[is_header])[cumsum(is_header) + 1]
  part <- function(name) lines[section == name & !is_header & nzchar(lines)]
  saved <- function(name) {
    writeLines(part(name), path <- tempfile())
    path
  }
  settings <- list(parameterFile = saved(""))
  if (length(part("[forbidden]"))) settings$forbiddenFile <- saved("[forbidden]")
  if (length(part("[global]"))) settings$digits <- as.integer(sub(".*=", "", part("[global]")[1]))
  settings
}
