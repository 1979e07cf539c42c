"""Tuning through metamodels: regressions that predict how well a configuration performs without running it."""
