"""One decoder for each landmark format. Each turns a clip's files into `Landmarks`."""
