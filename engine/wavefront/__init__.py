"""Zernike aberrations. Sightcast does not read or analyse them yet."""
