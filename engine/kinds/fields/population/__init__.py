"""Many eyes at once: fitting priors, checking and comparing them, and rate distributions."""
