"""The commands that need no Qt. `main.py` adds those that do."""
