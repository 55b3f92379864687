"""One file a revision, named after it: four digits that count up."""
