"""What leaves the clinic: reports and exports."""
