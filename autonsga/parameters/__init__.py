"""Declarations of components and their flags, and spaces over them."""
