"""Loading and running language models. All that needs the extra `neural` is imported late."""
