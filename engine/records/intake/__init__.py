"""What importing keeps: past imports, the inbox, erased IDs, and the stage for a preview."""
