"""Learning which hand leads, from a corpus with no handedness labels."""
