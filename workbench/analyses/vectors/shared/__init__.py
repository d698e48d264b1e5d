"""What the vectors commands have in common."""
