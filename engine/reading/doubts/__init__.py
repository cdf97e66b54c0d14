"""Finds what is doubtful in a table, and puts it to the user as a question."""
