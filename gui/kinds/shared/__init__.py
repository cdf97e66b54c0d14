"""The parts from which every kind builds its tab, forms and report pages."""
