"""Running Stan, judging its fits, and keeping priors and results in HDF5."""
