"""Turns files and forms into tests, for any kind. All outside input is checked here, once."""
