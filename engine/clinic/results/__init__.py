"""Keeping results current, and the views of them that screens and exports read."""
