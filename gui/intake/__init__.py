"""Taking files in: the preview, the inbox with its questions, and past imports."""
