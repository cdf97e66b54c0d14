"""Looking after a clinic's data: backups, sharing on a server, and the doctor."""
