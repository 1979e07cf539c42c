"""Fronts, tables and the user's code, as files."""
