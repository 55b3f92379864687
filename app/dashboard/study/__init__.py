"""The tabs of a study's page. Each has `render(view)`, which gives a list of components."""
