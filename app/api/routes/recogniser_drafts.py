"""Making a recogniser from videos, step by step."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Request
from fastapi.responses import FileResponse
from starlette.concurrency import run_in_threadpool

from signlab.app.api.common import StoreOf
from signlab.app.api.multipart import form, received
from signlab.app.operations import jobs
from signlab.app.operations import recogniser_drafts as drafts
from signlab.app.operations.recogniser_drafts import Draft
from signlab.app.validation import parse

router = APIRouter(prefix="/recogniser-drafts", tags=["recognisers"])


@router.post("", status_code=201, openapi_extra=form("draft", "word", "signer"))
async def add_videos(store: StoreOf, request: Request) -> Draft:
    """Start a draft with these files, or add them to the `draft`. It is kept for a day."""
    async with received(request, store) as (fields, upload):
        return await run_in_threadpool(drafts.add, store, upload, parse(drafts.Addition, fields))


@router.get("/{draft}")
def get_draft(store: StoreOf, draft: str) -> list[drafts.Understood]:
    """Each addition's clips with their words, and its open questions."""
    return drafts.understood(store, drafts.find(store, draft))


@router.post("/{draft}/rename")
def rename_word(store: StoreOf, draft: str, renaming: drafts.Renaming) -> Draft:
    return drafts.rename(store, draft, renaming)


@router.post("/{draft}/make", status_code=202)
def make_recogniser(store: StoreOf, draft: str, request: drafts.MakeRequest) -> jobs.JobDetail:
    """Follow the job at `recognisers/builds/ID/progress`, which covers tracking too."""
    return drafts.make(store, draft, request)


@router.post("/{draft}/sources/{upload}/reread")
def reread_source(store: StoreOf, draft: str, upload: str, how: drafts.Rereading) -> Draft:
    return drafts.reread(store, draft, upload, how)


@router.post("/{draft}/sources/{upload}/correct")
def correct_clip(store: StoreOf, draft: str, upload: str, correction: drafts.Correction) -> Draft:
    return drafts.correct(store, draft, upload, correction)


@router.delete("/{draft}/sources/{upload}")
def remove_source(store: StoreOf, draft: str, upload: str) -> Draft:
    return drafts.remove(store, draft, upload)


def _video(store: StoreOf, draft: str, upload: str, file: str) -> Iterator[Path]:
    with drafts.video(store, draft, upload, file) as path:
        yield path


@router.get("/{draft}/sources/{upload}/video", response_class=FileResponse)
def play_video(path: Annotated[Path, Depends(_video)]) -> FileResponse:
    """A file as it was sent. Browsers find a video's format in its bytes, and with this type run none as a page."""
    return FileResponse(path, media_type="video/mp4", headers={"Cache-Control": "no-store"})
