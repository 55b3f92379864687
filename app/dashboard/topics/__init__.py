"""The tabs of a topic study's page."""
