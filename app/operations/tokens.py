"""Tokens that only read, only log runs, or only ask one recogniser. Only their hashes are stored."""

import hashlib
import secrets
from dataclasses import dataclass

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from signlab.app.errors import ConflictError, NotFoundError
from signlab.app.links import link
from signlab.app.store import Store
from signlab.app.store.tables import Token
from signlab.app.study_kinds import kind_of
from signlab.app.viewer import Viewer, require_owner
from signlab.models.errors import InputError
from signlab.models.fields import Name, Strict


class TokenRequest(Strict):
    name: Name
    study: Name | None = None  # without one, it reads everything
    log_only: bool = False  # it makes runs and adds to them, and reads nothing


@dataclass(frozen=True)
class Logger:
    """The holder of a log-only token."""

    name: str


@dataclass(frozen=True)
class Asker:
    """The holder of an ask-only link."""

    name: str
    recogniser: str


class TokenRecord(BaseModel):
    name: str
    study: str | None
    log_only: bool
    recogniser: str | None  # the one that it may ask, if it is a link's
    created: float


class NewToken(BaseModel):
    token: str
    link: str | None  # a path that logs a browser in


def create(store: Store, request: TokenRequest) -> NewToken:
    if request.study and request.log_only:
        raise InputError("A log-only token reads nothing, so it cannot have a study.")
    page = [kind_of(store, request.study).section, request.study] if request.study else ["studies"]
    with store.write() as db:
        if db.get(Token, request.name):
            raise ConflictError(f"There is a token '{request.name}' already. Choose another name, or revoke it.")
        token = add(db, Token(name=request.name, study=request.study, log_only=request.log_only))
    return NewToken(token=token, link=None if request.log_only else link(*page, token=token))


def add(db: Session, row: Token) -> str:
    """Give the row a secret, and return it."""
    row.digest = _digest(token := secrets.token_urlsafe(32))
    db.add(row)
    return token


def list_tokens(store: Store, limit: int = 100, offset: int = 0) -> list[TokenRecord]:
    require_owner()
    with store.read() as db:
        rows = db.scalars(select(Token).order_by(Token.name).limit(limit).offset(offset))
        return [TokenRecord.model_validate(row, from_attributes=True) for row in rows]


def revoke(store: Store, name: str) -> None:
    with store.write() as db:
        if (row := db.get(Token, name)) is None:
            raise NotFoundError(f"There is no token '{name}'.")
        db.delete(row)


def holder(store: Store, token: str) -> Viewer | Logger | Asker | None:
    with store.read() as db:
        row = db.scalar(select(Token).where(Token.digest == _digest(token)))
    if row and row.recogniser is not None:
        return Asker(row.name, row.recogniser)
    if row and row.log_only:
        return Logger(row.name)
    return Viewer(row.study) if row else None


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
