"""The steps between the readers and the store: where the files are, what was tracked before, and the corpus."""
