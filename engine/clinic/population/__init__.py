"""Work on many patients at once: the library of priors, and studies."""
