"""What the code commands have in common."""
