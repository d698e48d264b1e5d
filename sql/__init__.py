"""The SQL that the product runs, as .sql files."""
