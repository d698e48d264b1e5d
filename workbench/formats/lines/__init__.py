"""Concordances that other tools have written, and the sizes that go with them."""
