"""Models of expensive functions."""
