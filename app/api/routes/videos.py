"""Kept videos."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends
from fastapi.responses import FileResponse

from signlab.app.api.common import StoreOf
from signlab.app.operations import videos

router = APIRouter(tags=["videos"])


def _of_clip(store: StoreOf, name: str, clip: str, version: str | None = None) -> Iterator[Path]:
    with videos.opened(store, videos.of_clip(store, name, clip, version)) as path:
        yield path


def _of_example(store: StoreOf, name: str, clip: str) -> Iterator[Path]:
    with videos.opened(store, videos.of_example(store, name, clip)) as path:
        yield path


def _sent(path: Path) -> FileResponse:
    """No browser or proxy may keep a copy, which would outlive the corpus."""
    return FileResponse(path, media_type="video/mp4", headers={"Cache-Control": "no-store"})


@router.get("/corpora/{name}/video", response_class=FileResponse)
def clip_video(path: Annotated[Path, Depends(_of_clip)]) -> FileResponse:
    """A clip's video as MP4, if it was imported with `keep_videos`. It takes range requests."""
    return _sent(path)


@router.get("/recognisers/{name}/example/video", response_class=FileResponse)
def example_video(path: Annotated[Path, Depends(_of_example)]) -> FileResponse:
    """An example's video, by the `clip` of an answer, while the corpus that it came from keeps it."""
    return _sent(path)


@router.delete("/corpora/{name}/videos", status_code=204)
def remove_videos(store: StoreOf, name: str) -> None:
    """The corpus keeps its skeletons."""
    videos.remove(store, name)
