"""Taking tests in: importing, the inbox and the watched folder."""
