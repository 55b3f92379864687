"""Ask-only links: the owner's routes, and the two that a link may use."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from signlab.app.api.common import Limit, Offset, StoreOf, limited_stream
from signlab.app.errors import ForbiddenError
from signlab.app.operations import sharing
from signlab.app.operations.sharing import Asked, LinkRecord, LinkRequest, NewLink
from signlab.app.operations.tokens import Asker
from signlab.models.errors import InputError
from signlab.models.recogniser.sharing import VIDEO_MB

router = APIRouter(tags=["sharing"])
_SENDING_SECONDS = 120
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_VIDEO = {"requestBody": {"content": _BYTES, "required": True}}


async def _asker(request: Request) -> Asker:
    if request.state.asker is None:
        raise ForbiddenError("This link has ended, or is not an ask-only link.")
    return request.state.asker


AskerOf = Annotated[Asker, Depends(_asker)]


@router.get("/recognisers/{name}/links")
def list_links(store: StoreOf, name: str, limit: Limit = 1000, offset: Offset = 0) -> list[LinkRecord]:
    return sharing.list_links(store, name)[offset : offset + limit]


@router.post("/recognisers/{name}/links", status_code=201)
def create_link(store: StoreOf, name: str, request: Request, asked: LinkRequest | None = None) -> NewLink:
    """A link that may ask this recogniser and do nothing else, shown this once."""
    return sharing.create_link(store, name, asked or LinkRequest(), str(request.base_url).rstrip("/"))


@router.delete("/recognisers/{name}/links/{link}", status_code=204)
def revoke_link(store: StoreOf, name: str, link: str) -> None:
    sharing.revoke_link(store, name, link)


@router.post("/ask", status_code=202, openapi_extra=_VIDEO)
async def ask(store: StoreOf, asker: AskerOf, request: Request) -> Asked:
    """With a link's token. The body is one video, which is removed once it is read."""
    with store.files.scratch() as path:
        try:
            async with asyncio.timeout(_SENDING_SECONDS):
                with path.open("wb") as file:
                    async for chunk in limited_stream(request, VIDEO_MB):
                        file.write(chunk)
        except (TimeoutError, ClientDisconnect):
            raise InputError("The video did not arrive whole. Send it again.") from None
        return await run_in_threadpool(sharing.ask, store, asker, path)


@router.get("/ask/{question}")
def fetch_answer(store: StoreOf, asker: AskerOf, question: str, response: Response) -> Asked:
    """With the same token, until `state` is `answered`. The answer is given once."""
    response.headers["Cache-Control"] = "no-store"
    return sharing.fetch(store, asker, question)
