"""Many eyes' wavefronts: Tong and colleagues' analyses, and fitting a reference."""
