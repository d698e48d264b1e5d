"""Studies that rerun: record, rerun, compare and report."""
