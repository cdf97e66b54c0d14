"""Contrast sensitivity from trial data."""
