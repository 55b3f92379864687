"""The store, the REST API, the dashboard and the command line."""
