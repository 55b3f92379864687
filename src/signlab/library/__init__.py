"""The Python API, for notebooks and scripts. Its names are exported from `signlab`; docs/python.md shows them."""
