"""The ways of estimating a curve from a test's responses."""
