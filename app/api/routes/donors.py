"""Donors."""

from typing import Annotated

from fastapi import APIRouter, Form, UploadFile

from signlab.app.api.common import Limit, Offset, StoreOf
from signlab.app.operations import donors, jobs
from signlab.models.spec import Name

router = APIRouter(prefix="/donors", tags=["donors"])


@router.get("")
def list_donors(store: StoreOf, limit: Limit = 100, offset: Offset = 0) -> list[donors.DonorSummary]:
    return donors.list_donors(store, limit, offset)


@router.post("", status_code=202)
def import_donor(store: StoreOf, name: Annotated[Name, Form()], file: UploadFile) -> jobs.JobDetail:
    """A state dict of the official CTR-GCN, loaded as weights only. The job's id is the donor's."""
    return donors.import_official(store, name, file.file)
