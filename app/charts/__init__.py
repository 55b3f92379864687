"""Charts as plain records, and two ways to draw them, so that screen and paper cannot disagree."""
