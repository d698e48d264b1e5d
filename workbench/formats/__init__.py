"""Readers of users' files. Each corpus format yields the same batches."""
