"""Patients, their tests and events, and the index of results, in SQL."""
