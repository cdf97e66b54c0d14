"""The Humphrey Single Field Analysis PDF."""
