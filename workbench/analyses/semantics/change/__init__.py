"""Change of meaning: which words are used differently in later periods, and how."""
