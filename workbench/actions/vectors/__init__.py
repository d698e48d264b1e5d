"""Import, export, list and remove models."""
