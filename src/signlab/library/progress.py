"""What a long call tells its user."""

import warnings
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

_QUIET_SECONDS = 1


class SignlabWarning(UserWarning):
    """Something about the data that a study would put in its notes."""


def progress(items: Iterable[Any] | None, title: str, unit: str, **options: Any) -> tqdm:
    """A bar on standard error, once the work has taken a second. TQDM_DISABLE=1 turns it off."""
    return tqdm(items, title, unit=unit, delay=_QUIET_SECONDS, **options)


def warn(notes: Iterable[str]) -> None:
    """Each note as a warning, at the line that called the API function."""
    for note in notes:
        warnings.warn(note, SignlabWarning, stacklevel=3)
