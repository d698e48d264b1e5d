"""The workspace on disk: corpus files, model files, notes, and SQL over them."""
