"""One run, as a user makes it."""
