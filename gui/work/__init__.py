"""Asking the engine for work, and showing its progress."""
