"""Widgets that show rows and figures."""
