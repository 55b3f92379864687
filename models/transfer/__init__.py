"""Transfer studies: the spec, the plan that is made from it, and the report."""
