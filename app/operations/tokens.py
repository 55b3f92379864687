"""Read-only tokens, for showing results to a colleague. Only their hashes are stored."""

import hashlib
import secrets

from pydantic import BaseModel
from sqlalchemy import select

from signlab.app.errors import ConflictError, NotFoundError
from signlab.app.links import link
from signlab.app.operations import reports
from signlab.app.store import Store
from signlab.app.store.tables import Token
from signlab.app.viewer import Viewer, require_owner
from signlab.models.fields import Name, Strict


class TokenRequest(Strict):
    name: Name
    study: Name | None = None  # without one, it reads everything


class TokenRecord(BaseModel):
    name: str
    study: str | None
    created: float


class NewToken(BaseModel):
    token: str
    link: str  # a path that logs a browser in


def create(store: Store, request: TokenRequest) -> NewToken:
    if request.study:
        reports.plan_of(store, request.study)  # only these kinds of study have a page that can be shown alone
    token = secrets.token_urlsafe(32)
    with store.write() as db:
        if db.get(Token, request.name):
            raise ConflictError(f"There is a token '{request.name}' already. Choose another name, or revoke it.")
        db.add(Token(name=request.name, digest=_digest(token), study=request.study))
    return NewToken(token=token, link=link("studies", *filter(None, [request.study]), token=token))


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


def holder(store: Store, token: str) -> Viewer | None:
    with store.read() as db:
        row = db.scalar(select(Token).where(Token.digest == _digest(token)))
    return Viewer(row.study) if row else None


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
