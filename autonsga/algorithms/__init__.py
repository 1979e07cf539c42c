"""How flags assemble each family of algorithms."""
