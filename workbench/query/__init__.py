"""CQL text -> pattern tree -> plan -> hits."""
