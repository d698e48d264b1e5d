"""Sampling from Stan programs through PyStan, and checking that the chains converged."""
