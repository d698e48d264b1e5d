"""Save, list and remove subcorpora."""
