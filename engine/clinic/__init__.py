"""What the window and the command line do with a clinic: import, edit, analyse and export."""
