"""The commands that need no Qt. `gui/commands.py` adds those that do."""
