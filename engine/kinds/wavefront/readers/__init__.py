"""Reads wavefronts from tables, forms and aberrometers' files."""
