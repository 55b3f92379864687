"""Donors."""

from typing import Annotated

from fastapi import APIRouter, Body, Request
from fastapi.responses import FileResponse
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from signlab.app.api.common import Limit, Offset, Scratch, StoreOf, attachment
from signlab.app.api.multipart import form, received_file
from signlab.app.operations import donor_files, donor_training, donors, jobs
from signlab.app.validation import parse
from signlab.models.fields import Name

router = APIRouter(prefix="/donors", tags=["donors"])


@router.get("")
def list_donors(store: StoreOf, limit: Limit = 100, offset: Offset = 0) -> list[donors.DonorSummary]:
    return donors.list_donors(store, limit, offset)


class _Named(BaseModel):
    file_name: Name
    name: Name | None = None


@router.post("", status_code=202, openapi_extra=form("name"))
async def import_donor(store: StoreOf, request: Request) -> jobs.JobDetail:
    """A donor's file, or a state dict of the official CTR-GCN, loaded as weights only.

    The donor's id is the `donor` of the job's result if there is one, and otherwise the job's.
    """
    async with received_file(request, store, donor_files.MAX_FILE_MB) as (fields, file_name, path):
        named = parse(_Named, fields | {"file_name": file_name[:200]})
        return await run_in_threadpool(donor_files.start_import, store, path, named.file_name, named.name)


@router.post("/train", status_code=202)
def train_donor(store: StoreOf, request: donor_training.TrainRequest) -> donor_training.StartedDonor:
    """The job's id is the donor's. Equal work is done once."""
    return donor_training.start(store, request)


@router.post("/convert", status_code=202)
def convert_donors(
    store: StoreOf, ids: Annotated[list[Name] | None, Body(embed=True, max_length=10_000)] = None
) -> jobs.JobDetail:
    """Bring donors that signlab 0.1.0 stored, by default all, to the format that can be exported."""
    return donor_files.start_converting(store, ids)


@router.get("/{id}")
def get_donor(store: StoreOf, id: str) -> donors.DonorSummary:
    return donors.get_donor(store, id)


@router.patch("/{id}")
def rename_donor(store: StoreOf, id: str, renaming: donors.Renaming) -> donors.DonorSummary:
    """A donor with a name outlives its studies."""
    return donors.rename(store, id, renaming)


@router.delete("/{id}", status_code=204)
def delete_donor(store: StoreOf, id: str) -> None:
    """Refused while a study, a recogniser or a job needs it."""
    donors.remove(store, id)


@router.get("/{id}/export", response_class=FileResponse)
def export_donor(store: StoreOf, id: str, path: Scratch) -> FileResponse:
    """One safetensors file, which `signlab.load_donor` and `signlab donor import` read."""
    name = donor_files.export(store, id, path).name
    return FileResponse(path, media_type="application/octet-stream", headers=attachment(name + donor_files.SUFFIX))
