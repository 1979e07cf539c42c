"""Measures of fronts that the roles share: frames, distances, volumes, layers and cuts."""
