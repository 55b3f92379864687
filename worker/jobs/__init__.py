"""A job of kind "module.function" runs that function here. It takes a RunningJob and returns its result as a dict."""
