"""The list of corpora, and importing."""
