"""Everything that speaks to irace: its files, its target runner, and the launcher that drives it through rpy2."""
