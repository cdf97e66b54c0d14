"""Reads files into plain tests. All validation of outside input happens here, once."""
