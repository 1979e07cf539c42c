"""Comparisons of configurations: their statistics, tables, plots and report."""
