"""A study's report, in the forms that a paper needs."""
