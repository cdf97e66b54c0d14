"""The Visual fields tab."""
