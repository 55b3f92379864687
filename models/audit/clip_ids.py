"""What a clip's id says of its video. `07069` names one; `3`, `train/3` and `hello/take_3.mp4` only count clips."""

import re
from collections import defaultdict

import numpy as np

_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{1,6}$")
_LAST_NUMBER = re.compile(r"(\d{1,18})(?=\D*$)")
_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_FILLER = "train val validation test data video videos vid v clip clips sample take seq sequence img"
_SMALL = 100  # any corpus may count this far


def file_names(clip_id: np.ndarray, label: np.ndarray, signer: np.ndarray) -> np.ndarray:
    """(clips,) text: the word and the file's name without its folder or extension; empty where that only counts.

    It stays the same when a video is tracked again from another folder.
    """
    ids, series = [_EXTENSION.sub("", one.casefold()) for one in clip_id.tolist()], defaultdict[str, list[int]](list)
    for one in ids:
        series[_LAST_NUMBER.sub("", one)] += map(int, _LAST_NUMBER.findall(one))
    counting = {stem for stem, numbers in series.items() if max(numbers, default=0) <= max(_SMALL, 2 * len(numbers))}

    def name(one: str, word: str, who: str) -> str:
        file = one.rpartition("/")[2]
        telling = _LAST_NUMBER.sub("", one) not in counting or _says_more(file, word, who)
        return f"{word.casefold()}/{file}" if telling else ""

    return np.array([name(*clip) for clip in zip(ids, label.tolist(), signer.tolist(), strict=True)], str)


def whole_ids(clip_id: np.ndarray, label: np.ndarray) -> np.ndarray:
    """(clips,) text: the ids that hold more than the word and a number, such as a signer's name; the others empty."""
    clips = zip(clip_id.tolist(), label.tolist(), strict=True)
    return np.array([one if _says_more(_EXTENSION.sub("", one.casefold()), word) else "" for one, word in clips], str)


def _says_more(name: str, *known: str) -> bool:
    """Whether anything is left of the name without what is known of the clip, filler words and one number."""
    expected = set(_TOKEN.findall(" ".join([_FILLER, *known]).casefold()))
    return not expected.issuperset(_TOKEN.findall(_LAST_NUMBER.sub("", name)))
