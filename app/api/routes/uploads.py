"""Uploads, for previewing files and then importing them without sending them twice."""

from fastapi import APIRouter, Request
from pydantic import BaseModel

from signlab.app.api.common import StoreOf
from signlab.app.api.multipart import form, received

router = APIRouter(prefix="/uploads", tags=["corpora"])


class UploadRecord(BaseModel):
    id: str
    files: int
    bytes: int


@router.post("", status_code=201, openapi_extra=form())
async def upload_files(store: StoreOf, request: Request) -> UploadRecord:
    """Any number of files, each named by its path in its folder. They are kept until imported, or for a day."""
    async with received(request, store) as (_, upload):
        return UploadRecord(id=upload.id, files=len(upload.files), bytes=sum(size for _, size in upload.files.values()))
