"""Zernike aberrations: one eye against a reference, and what they do to its image."""
