"""A lab for sign language recognition from few examples.

Each name is imported when it is first used, so `import signlab` loads nothing heavy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # for type checkers and editors: one line for each name of _HOMES
    from signlab.models.arms import Arm as Arm
    from signlab.models.corpus import Corpus as Corpus
    from signlab.models.errors import InputError as InputError

_HOMES = {
    "Arm": "models.arms",
    "Corpus": "models.corpus",
    "InputError": "models.errors",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'signlab' has no attribute '{name}'")
    return getattr(import_module(f"signlab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
