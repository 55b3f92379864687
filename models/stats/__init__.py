"""Statistics, as pure functions on arrays: comparisons of arms, intervals and intraclass correlations."""
