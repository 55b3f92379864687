"""A lab for sign language recognition from few examples.

Each name is imported when it is first used, so `import signlab` loads nothing heavy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from signlab.library.extras import naming_the_extra as _naming_the_extra

if TYPE_CHECKING:  # for type checkers and editors: one line for each name of _HOMES
    from signlab.library.corpora import synthetic_corpus as synthetic_corpus
    from signlab.library.donors import load_donor as load_donor
    from signlab.library.donors import train_donor as train_donor
    from signlab.library.evaluation import evaluate as evaluate
    from signlab.library.lab import Lab as Lab
    from signlab.library.lab import Study as Study
    from signlab.library.lab import connect as connect
    from signlab.library.progress import SignlabWarning as SignlabWarning
    from signlab.library.reading import read_corpus as read_corpus
    from signlab.library.reports import Report as Report
    from signlab.library.reports import compare as compare
    from signlab.models.arms import ARMS as ARMS
    from signlab.models.arms import Arm as Arm
    from signlab.models.corpus import Corpus as Corpus
    from signlab.models.donor import Donor as Donor
    from signlab.models.errors import InputError as InputError

_HOMES = {
    "synthetic_corpus": "library.corpora",
    "load_donor": "library.donors",
    "train_donor": "library.donors",
    "evaluate": "library.evaluation",
    "connect": "library.lab",
    "Lab": "library.lab",
    "Study": "library.lab",
    "SignlabWarning": "library.progress",
    "read_corpus": "library.reading",
    "compare": "library.reports",
    "Report": "library.reports",
    "ARMS": "models.arms",
    "Arm": "models.arms",
    "Donor": "models.donor",
    "Corpus": "models.corpus",
    "InputError": "models.errors",
}

__all__ = list(_HOMES)


def _load(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'signlab' has no attribute '{name}'")
    with _naming_the_extra(f"signlab.{name}"):
        return getattr(import_module(f"signlab.{_HOMES[name]}"), name)


if not TYPE_CHECKING:  # or a type checker would accept any misspelt name
    __getattr__ = _load


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
