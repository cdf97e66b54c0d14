"""The Population page: the library of priors, and what each says of a cohort."""
