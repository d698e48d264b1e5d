"""Forms, pickers and prompts."""
