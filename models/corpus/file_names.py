"""The words that files' names give, as people and phones write them: `hello`, `hello_2`, `Hello (3)`, `IMG_0042`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

# What a name says. A number counts the takes, except under "word-number", where it is part of the word.
Names = Literal["word", "word-number", "word-signer", "signer-word"]

_COPY = "(?:copy|copia|copie|cópia|kopie|копия|副本|コピー)"
_MARKS = re.compile(  # that systems and people add to a name, and that are never part of a word
    rf"^(?-i:(?=[A-Z])){_COPY} (?:of|de|di|von|van) |[\u200b\u200e\u200f\ufeff]"
    rf"|(?:[ _-]+の?{_COPY}(?: \d+)?|\s*\((?:another |\d+\w\w )?{_COPY}(?: \d+)?\)|(?:_| - )(?-i:Trim)"
    r"|\.(?:mp4|mov|m4v|avi|webm|mkv)|\s*[(\[]\d+[)\]]|~\d+|[ _-]+(?:take|try|v|#)[ _-]?\d+"
    r"|[ _-]*(?:19|20)\d\d[-_.]?\d\d[-_.]?\d\d(?:[\d _.:T-]|at|[AP]M)*)$",
    re.IGNORECASE,
)
_DEVICE = re.compile(
    r"(?:img|vid|video|mvi|mov|movie|pxl|dsc[fn]?|dji|gopr|g[hx]|mah|win|rpreplay_final|inshot|signal|record(?:ing)?|c)"
    r"[ _-]?e?\d{4}.*|(?:whatsapp video|screen[ _]?record(?:ing)?|movie on|untitled|fullsizerender)(?![a-z]).*"
    r"|recording \d\d\.\d\d.*|.*[0-9a-f]{8}-[0-9a-f]{4}-.*|(?=.*\d)[0-9a-f]{16,}|\d{5}[\d _.-]*",
    re.IGNORECASE,
)
_GENERIC = re.compile(r"take|clip|video|vid|img|movie|record(ing)?|sample|sign|file|", re.IGNORECASE)
_NUMBERED = re.compile(r"(?P<word>.*?[^\d\s_.-]|\d+(?=[_-]))(?P<gap>[\s_.-]*)\d+")
_ORDINAL = re.compile(r"\d+[\s_.)-]+(?=[^\W\d_])")
_QUANTITY = re.compile(r"[1-9]\d* [^\W\d_].*")
_PARTS = re.compile(r"\s*[_-][\s_-]*")
_MOST = 0.8  # the share of names from which a habit is the folder's rule


@dataclass(frozen=True)
class Named:
    """What one file's name says. The word is empty if it says none."""

    word: str
    signer: str = ""


@dataclass(frozen=True)
class Doubt:
    """A name that can be read in several ways, and those ways."""

    name: str
    why: str
    readings: tuple[Names, ...]


def read_names(stems: Sequence[str], names: Names | None = None) -> tuple[list[Named], Doubt | None]:
    """Read a folder's names together, since what a number means shows only beside the others."""
    bare = [_unmarked(stem) for stem in stems]
    if names != "word-number" and _most([name.isdecimal() for name in bare]):
        return [Named("")] * len(stems), None  # a counter, far more often than the signs for numbers
    unlisted, counted = _without_ordinals(bare)
    bare = bare if counted and names == "word-number" else unlisted
    words, unsure = (bare, "") if names == "word-number" else _without_takes(bare)
    if len({word.casefold() for word in words}) == 1 and words != list(stems) and _GENERIC.fullmatch(words[0]):
        return [Named("")] * len(stems), None
    doubt = None
    if names is None and (paired := _with_signer(words)):
        doubt = Doubt(stems[words.index(paired)], "may also name who signs", ("word-signer", "signer-word", "word"))
    elif names is None and (counted or unsure):
        why = f"{'starts with' if counted else 'ends in'} a number that may count the takes or belong to the word"
        doubt = Doubt(stems[bare.index(counted or unsure)], why, ("word", "word-number"))
    return _one_spelling([_split(word, names) for word in words]), doubt


def _unmarked(stem: str) -> str:
    name = unicodedata.normalize("NFC", stem).strip()
    if _DEVICE.fullmatch(name):
        return ""
    while (shorter := _MARKS.sub("", name).strip()) != name:
        name = shorter
    return "" if _DEVICE.fullmatch(name) else name


def _most(flags: Sequence[bool]) -> bool:
    return sum(flags) >= _MOST * len(flags)


def _without_ordinals(names: list[str]) -> tuple[list[str], str]:
    """The names without the numbers that put them in order, and one that two share, as `2 weeks` and `3 weeks` do."""
    matches = [_ORDINAL.match(name) for name in names]
    if len(names) < 2 or not _most([bool(match) for match in matches]):
        return names, ""
    quantities = Counter(name.partition(" ")[2] for name in sorted(set(names)) if _QUANTITY.fullmatch(name))
    words = [name[match.end() :] if match else name for name, match in zip(names, matches, strict=True)]
    return words, next((word for word in words if quantities[word] > 1), "")


def _without_takes(names: list[str]) -> tuple[list[str], str]:
    """The names without the numbers that count takes, and one whose number might not."""
    matches = [_NUMBERED.fullmatch(name) for name in names]
    plain = {_spaced(name).casefold() for name, match in zip(names, matches, strict=True) if not match}
    numbered = Counter(_spaced(match["word"]).casefold() for match in matches if match)
    is_rule = len(numbered) > 1 and numbered.total() > sum(map(bool, names)) / 2
    words, unsure = [], ""
    for name, match in zip(names, matches, strict=True):
        key = _spaced(match["word"]).casefold() if match else ""
        if match and (is_rule or key in plain or "_" in match["gap"]):
            name = match["word"]
        elif match and numbered[key] > 1:  # `year 7` and `year 8`, or `hello 1` and `hello 2`
            name, unsure = match["word"], unsure or name
        words.append(name)
    return words, unsure


def _with_signer(words: list[str]) -> str:
    """A name of two parts, if nearly all are such and few first or last parts recur throughout."""
    distinct = list({word.casefold(): word for word in words if word}.values())
    split = {word: parts for word in distinct if len(parts := _PARTS.split(word.casefold())) > 1}
    if len(split) < max(2, _MOST * len(distinct)):
        return ""
    fewest = min(len({parts[end] for parts in split.values()}) for end in (0, -1))
    return next(iter(split)) if fewest <= len(split) / 2 else ""


def _split(name: str, names: Names | None) -> Named:
    parts = _PARTS.split(name)
    if names == "word-signer" and len(parts) > 1:
        return Named(" ".join(parts[:-1]), parts[-1])
    if names == "signer-word" and len(parts) > 1:
        return Named(" ".join(parts[1:]), parts[0])
    return Named(_spaced(name))


def _spaced(name: str) -> str:
    return " ".join(name.replace("_", " ").split())


def _one_spelling(named: list[Named]) -> list[Named]:
    """Phones capitalise what is typed, so `Hello` is `hello`. Single letters stay apart: `I` and `i` are two signs."""
    usual: dict[str, str] = {}
    counts = Counter(one.word for one in named)
    for word in sorted(counts, key=lambda word: (-counts[word], word.swapcase())):
        usual.setdefault(_folded(word), word)
    return [Named(usual[_folded(one.word)], one.signer) if len(one.word) > 1 else one for one in named]


def _folded(word: str) -> str:
    return word.casefold().replace("’", "'").replace("-", " ")
