"""Ready scenarios and presets, as data."""
