"""The first screen: who waits for review."""
