"""Each kind of test's tab, figures, forms, report pages and commands."""
