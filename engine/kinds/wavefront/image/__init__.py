"""What a wavefront does to the image on the retina."""
