"""Reads contrast tests from tables and forms."""
