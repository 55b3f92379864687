"""From a spec and its corpora to a plan: every donor, episode and series of cells, each with its key."""
