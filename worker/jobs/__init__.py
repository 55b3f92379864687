"""A job of kind "module.function" runs that function here: from a RunningJob to the record of its result."""
