"""Each module here has a `router`, which is served under /api/v1."""
