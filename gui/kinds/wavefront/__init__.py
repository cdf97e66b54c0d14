"""The Wavefront tab."""
