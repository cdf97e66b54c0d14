"""The Study page: choosing, fitting and reading a contrast study."""
