"""Build-time code: compiling the Stan programs into the wheel."""
