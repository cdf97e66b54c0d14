"""Many eyes' contrast tests: fitting priors, and building the shipped ones."""
