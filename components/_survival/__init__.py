"""How the replacements decide, and what they keep between generations."""
