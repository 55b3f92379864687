"""The parts of the corpus pages: one module for importing, and one for each tab of the audit."""
