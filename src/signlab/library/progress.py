"""What a long call tells its user."""

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

if TYPE_CHECKING:
    from signlab.app.cli.client import Client

_QUIET_SECONDS = 1


class SignlabWarning(UserWarning):
    """Something about the data that a study would put in its notes."""


def progress(items: Iterable[Any] | None, title: str, unit: str, **options: Any) -> tqdm:
    """A bar on standard error, once the work has taken a second. TQDM_DISABLE=1 turns it off."""
    return tqdm(items, title, unit=unit, delay=_QUIET_SECONDS, **options)


def follow(client: "Client", path: str, title: str) -> dict[str, Any]:
    """Wait under a bar for the job or study at this route, and return its last record."""
    with progress(None, title, "%", total=100, bar_format="{l_bar}{bar}| {elapsed}") as bar:
        return client.wait(path, lambda share: bar.update(int(100 * share) - bar.n))


def warn(notes: Iterable[str]) -> None:
    """Each note as a warning, at the line that called the API function."""
    for note in notes:
        warnings.warn(note, SignlabWarning, stacklevel=3)
