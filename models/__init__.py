"""The science, as a library that knows no database, queue or web."""
