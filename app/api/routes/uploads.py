"""Uploads, for previewing files and then importing them without sending them twice."""

from fastapi import APIRouter, Request
from pydantic import BaseModel

from signlab.app.api.common import StoreOf
from signlab.app.api.multipart import FILES_SCHEMA, receive
from signlab.models.errors import InputError

router = APIRouter(prefix="/uploads", tags=["corpora"])
_FORM = {"multipart/form-data": {"schema": {"type": "object", "properties": {"file": FILES_SCHEMA}}}}


class UploadRecord(BaseModel):
    id: str
    files: int
    bytes: int


@router.post("", status_code=201, openapi_extra={"requestBody": {"content": _FORM, "required": True}})
async def upload_files(store: StoreOf, request: Request) -> UploadRecord:
    """Any number of files, each named by its path in its folder. They are kept until imported, or for a day."""
    _, upload = await receive(request, store)
    if not upload.files:
        raise InputError("The request holds no file.")
    return UploadRecord(id=upload.id, files=len(upload.files), bytes=sum(size for _, size in upload.files.values()))
