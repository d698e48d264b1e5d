"""The screen of an analysis's result."""
