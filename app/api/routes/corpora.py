"""Corpora."""

import io
from typing import Annotated, Any

from fastapi import APIRouter, Form, Response, UploadFile

from signlab.app.api.common import StoreOf, attachment
from signlab.app.operations import corpora, jobs

router = APIRouter(prefix="/corpora", tags=["corpora"])


@router.get("")
def list_corpora(store: StoreOf) -> list[dict[str, Any]]:
    return corpora.list_corpora(store)


@router.post("", status_code=202)
def import_corpus(store: StoreOf, name: Annotated[str, Form()], file: UploadFile) -> jobs.JobRecord:
    return corpora.import_upload(store, name, file.file)


@router.get("/{name}")
def get_corpus(store: StoreOf, name: str) -> dict[str, Any]:
    return corpora.get_corpus(store, name)


@router.get("/{name}/export")
def export_corpus(store: StoreOf, name: str) -> Response:
    corpora.export(store, name, file := io.BytesIO())
    return Response(file.getvalue(), media_type="application/octet-stream", headers=attachment(f"{name}.npz"))
