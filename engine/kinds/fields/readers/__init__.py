"""Reads visual fields from tables, forms and perimeters' own files."""
