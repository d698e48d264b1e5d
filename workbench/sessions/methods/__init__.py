"""The methods section of a report. Each analysis has a module here, named as in Python."""
