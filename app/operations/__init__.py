"""What users can do. The API, the dashboard and the command line are thin layers over these functions."""
