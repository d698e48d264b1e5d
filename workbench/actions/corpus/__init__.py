"""List, inspect, extend, rename, remove and export corpora."""
