"""Brings the shapes in which people keep tables to one row for each test, for any kind."""
