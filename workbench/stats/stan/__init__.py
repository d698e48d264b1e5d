"""Sampling from Stan programs through stanli or PyStan, and checking that the chains converged."""
