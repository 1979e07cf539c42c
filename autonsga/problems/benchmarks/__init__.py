"""The built-in, compiled problems."""
