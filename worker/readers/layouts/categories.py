"""For corpora that file their words under categories."""

from collections import Counter

from signlab.worker.readers.plan import Entry


def name_words(entries: list[Entry], categories: list[str]) -> None:
    """Add the category to a word that occurs in several, since the fruit and the colour are different signs."""
    pairs = list(zip(entries, categories, strict=True))
    counts = Counter(label for label, _ in {(entry.label, category) for entry, category in pairs})
    for entry, category in pairs:
        if counts[entry.label] > 1:
            entry.label = f"{entry.label} ({category})"
