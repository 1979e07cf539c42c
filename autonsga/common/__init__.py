"""What every layer needs: errors, limits, names and the machine."""
