"""Logistic growth of a rate or a share (Hou & Smith, 5.3), and the lag between two curves."""
