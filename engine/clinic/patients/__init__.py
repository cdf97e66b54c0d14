"""What is done to one patient's record: editing, merging, erasing and reviewing."""
