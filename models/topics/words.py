"""Whether a transcript has anything in common with those that a detector learnt from."""

import re
import unicodedata
from collections.abc import Iterable

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # Thai to Khmer, kana, Chinese
_WORD = re.compile(rf"[{_UNSPACED}]|[^ {_UNSPACED}]{{2,}}")


def content_words(transcript: str) -> set[str]:
    """Its words but single letters and English stop words. In a script without spaces, each character is one."""
    folded = unicodedata.normalize("NFKC", transcript).casefold()
    letters = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded)  # \w lacks vowel marks
    return set(_WORD.findall(letters)) - ENGLISH_STOP_WORDS


def shares_a_word(transcript: str, others: Iterable[str]) -> bool:
    """Whether one of its content words is in one of the others."""
    words = content_words(transcript)
    return any(not words.isdisjoint(content_words(other)) for other in others)
