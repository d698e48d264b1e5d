"""Code hits: import, list and compare codings."""
