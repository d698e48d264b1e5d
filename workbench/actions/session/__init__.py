"""List, show, rerun, compare, share and report saved studies."""
