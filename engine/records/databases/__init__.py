"""What is particular to SQLite and to PostgreSQL, and copying between them."""
