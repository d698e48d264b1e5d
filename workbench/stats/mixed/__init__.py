"""Logistic models with random effects: fitting them, testing their terms and scoring them."""
