"""Each module here lists its pages in `PAGES`."""
