"""What the session commands have in common."""
