"""Donors."""

from fastapi import APIRouter, Request
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from signlab.app.api.common import Limit, Offset, StoreOf
from signlab.app.api.multipart import form, received_file
from signlab.app.operations import donors, jobs
from signlab.app.validation import parse
from signlab.models.fields import Name

router = APIRouter(prefix="/donors", tags=["donors"])


@router.get("")
def list_donors(store: StoreOf, limit: Limit = 100, offset: Offset = 0) -> list[donors.DonorSummary]:
    return donors.list_donors(store, limit, offset)


class _Named(BaseModel):
    name: Name


@router.post("", status_code=202, openapi_extra=form("name"))
async def import_donor(store: StoreOf, request: Request) -> jobs.JobDetail:
    """A state dict of the official CTR-GCN, loaded as weights only. The job's id is the donor's."""
    async with received_file(request, store, donors.MAX_CHECKPOINT_MB) as (fields, file_name, path):
        name = parse(_Named, {"name": file_name} | fields).name
        return await run_in_threadpool(donors.import_official, store, name, path)
