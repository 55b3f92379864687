"""Recognising new words from a few clips: episodes, matching, adaptation, and probes of what a donor relies on."""
