"""From a plan and its results to the report: plain records, which screen, terminal and export all draw."""
