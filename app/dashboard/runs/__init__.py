"""The parts of the Runs page, and of one run's page."""
