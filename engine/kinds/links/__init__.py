"""All that involves more than one kind of test. The kinds never import each other."""
