"""The records of the jobs of a transfer study."""
