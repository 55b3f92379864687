"""Saying what to install when an optional package is missing."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def naming_the_extra(user: str) -> Iterator[None]:
    """Give a failed import a message that names signlab's extra. `user` is what needs the package."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"{user} needs the package '{error.name}'. Install signlab[worker], which brings it."
        raise ModuleNotFoundError(message, name=error.name) from error
