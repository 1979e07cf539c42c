"""Tuning: a scenario, a race by irace, the validation of its winner, and why it won."""
