"""`alternation --formula`: from the text of a formula to the tables of a paper."""
