"""Ask-only links: their owner makes, lists and ends them, and their holders ask one recogniser."""

from itertools import count
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import select

from signlab.app import address
from signlab.app.errors import BusyError, ConflictError, NotFoundError
from signlab.app.links import link
from signlab.app.operations import tokens
from signlab.app.operations.imports import AddressName
from signlab.app.operations.tokens import Asker
from signlab.app.store import Store, link_jobs, queue, recognisers, uploads
from signlab.app.store.tables import ACTIVE, Job, Token
from signlab.app.viewer import require_owner
from signlab.models.corpus.imports import ImportOptions
from signlab.models.corpus.jobs import Origin
from signlab.models.errors import choices
from signlab.models.fields import Strict
from signlab.models.recogniser.sharing import WAITING_VIDEOS, AskByLink, Replied, Reply

_FAILED = Reply(advice=["Something went wrong on our side. Try again, or tell whoever gave you this link."])


class LinkRequest(Strict):
    name: AddressName | None = Field(None, description="To know it again, such as a class. By default 'link 1'.")


class LinkRecord(BaseModel):
    name: str
    created: float


class NewLink(BaseModel):
    name: str
    url: str
    token: str
    warning: str | None  # why a phone could not use it fully


class Asked(BaseModel):
    id: str
    state: Literal["waiting", "answered"]
    ahead: int = 0  # videos that came earlier, and are not answered yet
    reply: Reply | None = None


def create_link(store: Store, recogniser: str, request: LinkRequest, used: str) -> NewLink:
    """`used` is the address by which the owner asks. The link is shown this once."""
    with store.write() as db:
        recognisers.find(db, recogniser)
        free = (f"link {n}" for n in count(1) if not db.get(Token, _token_name(recogniser, f"link {n}")))
        name = request.name or next(free)
        if db.get(Token, _token_name(recogniser, name)):
            raise ConflictError(f"There is a link '{name}' already. Choose another name, or end that link.")
        token = tokens.add(db, Token(name=_token_name(recogniser, name), recogniser=recogniser))
    base = address.for_others(store.settings, used)
    return NewLink(name=name, url=base + link("ask", token=token), token=token, warning=_warning(base))


def list_links(store: Store, recogniser: str) -> list[LinkRecord]:
    require_owner()
    with store.read() as db:
        recognisers.find(db, recogniser)
        rows = db.scalars(select(Token).where(Token.recogniser == recogniser).order_by(Token.created, Token.name))
        return [LinkRecord(name=row.name.partition("/")[2], created=row.created) for row in rows]


def revoke_link(store: Store, recogniser: str, name: str) -> None:
    if name not in (known := [record.name for record in list_links(store, recogniser)]):
        raise NotFoundError(f"'{recogniser}' has no link '{name}'. {choices(name, known)}")
    tokens.revoke(store, _token_name(recogniser, name))


def ask(store: Store, asker: Asker, video: Path) -> Asked:
    """The file is read as a video and as nothing else, and its own name is never stored."""
    upload = uploads.begin(store)
    params = AskByLink(
        name=asker.recogniser, link=asker.name, keep=False, origin=Origin(upload=upload.id), options=ImportOptions()
    )
    job = params.job(f"Ask {asker.recogniser}, by a link")
    try:
        upload.add("video.mp4", video)  # FFmpeg goes by content
        upload.finish()
        with store.write() as db:
            if (ahead := link_jobs.waiting(db)) >= WAITING_VIDEOS:
                raise BusyError("Many people are signing just now. Wait a moment, then send it again.")
            queue.enqueue(db, [job], link_jobs.PRIORITY)
    except BaseException:
        uploads.remove(store, upload.id)
        raise
    return Asked(id=job.id, state="waiting", ahead=ahead)


def fetch(store: Store, asker: Asker, question: str) -> Asked:
    """An answer is given once, and is then forgotten."""
    with store.read() as db:
        job = db.get(Job, question)
        if job is None or job.kind != AskByLink.kind or job.params["link"] != asker.name:
            raise NotFoundError("No answer came in time. Send it again.")
        if job.state in ACTIVE:
            return Asked(id=job.id, state="waiting", ahead=link_jobs.waiting(db, Job.position < job.position))
    if job.result is None:  # its row stays for some minutes, so that the owner can read the cause
        return Asked(id=job.id, state="answered", reply=_FAILED)
    link_jobs.remove(store, Job.id == job.id)
    return Asked(id=job.id, state="answered", reply=Replied.model_validate(job.result).reply)


def is_synthetic(store: Store, asker: Asker) -> bool:
    with store.read() as db:
        row = recognisers.find(db, asker.recogniser)
    return recognisers.synthetic_marks(store, row)["synthetic"]


def _token_name(recogniser: str, name: str) -> str:
    """Each recogniser has link names of its own."""
    return f"{recogniser}/{name}"


def _warning(base: str) -> str | None:
    if address.only_here(base):
        return "This link opens only on this computer. For phones, signlab must be started for the network, with HTTPS."
    if not base.startswith("https:"):
        return "Without HTTPS, phones cannot record in the page, and the videos that they choose travel unencrypted."
    return None
