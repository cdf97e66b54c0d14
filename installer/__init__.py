"""Build-time code: compiling the Stan programs into the wheel, and the wheel into a bundle."""
