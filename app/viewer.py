"""The holder of a read-only token, for as long as their request runs."""

from contextvars import ContextVar
from dataclasses import dataclass

from signlab.app.errors import ForbiddenError

ONE_STUDY = "This token shows one study only."


@dataclass(frozen=True)
class Viewer:
    study: str | None  # all that they may see; none is everything


viewer: ContextVar[Viewer | None] = ContextVar("viewer", default=None)


def only_study() -> str | None:
    return who.study if (who := viewer.get()) else None


def require_owner() -> None:
    """The store asks this before every write, so that no route or callback can forget to."""
    if viewer.get():
        raise ForbiddenError("This token is read-only.")
