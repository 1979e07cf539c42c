"""A run's state, its loop and its result."""
