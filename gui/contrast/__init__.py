"""The Contrast sensitivity tab."""
