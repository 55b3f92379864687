"""Recognisers."""

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from signlab.app.api.common import Limit, Offset, StoreOf, attachment
from signlab.app.api.multipart import form, received
from signlab.app.operations import jobs, recognisers, recognisers_answers
from signlab.app.operations.imports import PreviewRequest
from signlab.app.operations.recognisers import BuildRequest, RecogniserRecord, Removal
from signlab.app.operations.recognisers_answers import Landmarks, PredictRequest
from signlab.app.validation import parse
from signlab.models.audit.playback import Playback
from signlab.models.recogniser.records import Answer

router = APIRouter(prefix="/recognisers", tags=["recognisers"])


@router.get("")
def list_recognisers(store: StoreOf, limit: Limit = 1000, offset: Offset = 0) -> list[RecogniserRecord]:
    return recognisers.list_recognisers(store)[offset : offset + limit]


@router.post("", status_code=202)
def build_recogniser(store: StoreOf, request: BuildRequest) -> jobs.JobDetail:
    return recognisers.start_build(store, request)


@router.get("/{name}")
def get_recogniser(store: StoreOf, name: str) -> RecogniserRecord:
    """With its estimated accuracy, its words, and those that it confuses."""
    return recognisers.get_recogniser(store, name)


@router.delete("/{name}", status_code=204)
def delete_recogniser(store: StoreOf, name: str) -> None:
    recognisers.delete(store, name)


@router.post("/{name}/predict", status_code=202)
def predict_files(store: StoreOf, name: str, question: PredictRequest) -> jobs.JobDetail:
    """An earlier upload, or a path on the server. The answer is the `result` of the job."""
    return recognisers_answers.ask(store, name, question)


@router.post("/{name}/predict/upload", status_code=202, openapi_extra=form())
async def predict_upload(store: StoreOf, name: str, request: Request) -> jobs.JobDetail:
    """Videos, landmark files or one `.npz`, which are removed once read. The answer is the `result` of the job."""
    async with received(request, store) as (fields, upload):
        question = parse(PredictRequest, fields | {"upload": upload.id})
        return await run_in_threadpool(recognisers_answers.ask, store, name, question)


@router.post("/{name}/predict/landmarks")
def predict_landmarks(store: StoreOf, name: str, landmarks: Landmarks) -> Answer:
    """Answers at once, with no job."""
    return recognisers_answers.answer(store, name, landmarks)


@router.post("/{name}/add", status_code=202)
def add_clips(store: StoreOf, name: str, request: PreviewRequest) -> jobs.JobDetail:
    """New words, or more examples of known ones. Files are read as a corpus import reads them."""
    return recognisers.start_adding(store, name, request)


@router.post("/{name}/remove", status_code=202)
def remove_clips(store: StoreOf, name: str, removal: Removal) -> jobs.JobDetail:
    return recognisers.start_removing(store, name, removal)


@router.get("/{name}/examples/{example}")
def play_example(store: StoreOf, name: str, example: int, revision: str | None = None) -> Playback:
    """Pass the answer's `revision`, since the numbers change when clips are removed."""
    return recognisers.play_example(store, name, example, revision)


@router.get("/answers/{job}/clips/{clip}")
def play_question(store: StoreOf, job: str, clip: int) -> Playback:
    """A clip that was asked about with `keep`, counted from 0."""
    return recognisers_answers.play_question(store, job, clip)


@router.get("/{name}/export")
def export_recogniser(store: StoreOf, name: str) -> Response:
    """One ONNX file, from landmarks to scores, with the words in its metadata."""
    model = recognisers.export(store, name)
    return Response(model, media_type="application/octet-stream", headers=attachment(f"{name}.onnx"))
