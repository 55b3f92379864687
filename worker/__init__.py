"""Runs jobs: reads outside files, calls `signlab.models` and saves the results."""
