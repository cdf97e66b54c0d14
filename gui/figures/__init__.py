"""The plots, drawn by the same code on screen and in the PDF."""
