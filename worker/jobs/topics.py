"""A topic study's jobs, in the order in which they run."""

from signlab.worker.topics.answering import answer
from signlab.worker.topics.fitting import fit, run, trial
from signlab.worker.topics.preparing import embed, extract, gather, plan, track
from signlab.worker.topics.searching import search

__all__ = ["plan", "track", "extract", "gather", "embed", "search", "trial", "run", "fit", "answer"]
