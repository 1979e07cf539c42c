"""Tuning: a scenario, a tuner's search, the validation of its winner, and why it won."""
