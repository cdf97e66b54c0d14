"""Everything in Sightcast that uses Qt."""
