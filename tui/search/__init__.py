"""The query line, the concordance, and coding."""
