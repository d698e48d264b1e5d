"""Commands that manage the workspace. Declared as analyses are, but no session can run them."""
