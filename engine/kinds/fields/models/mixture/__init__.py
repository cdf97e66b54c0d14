"""The default model, in which the level of a field can step and its rate can change."""
