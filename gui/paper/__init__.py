"""Drawing on pages, for a PDF or a printer."""
