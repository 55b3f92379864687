"""Topic studies, and their detectors."""

import json
from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile

from signlab.app.api.common import StoreOf, attachment
from signlab.app.errors import TooLargeError
from signlab.app.operations import jobs, studies, topics, topics_answers
from signlab.app.operations.topics_answers import Choice, Question
from signlab.app.validation import parse
from signlab.models.errors import InputError
from signlab.models.topics.report import TopicReport
from signlab.models.topics.spec import Architecture, TopicSpec

router = APIRouter(prefix="/topics", tags=["topics"])


@router.post("", status_code=202)
def submit_topic_study(store: StoreOf, spec: TopicSpec) -> studies.StudyDetail:
    """`data` is a path below one of SIGNLAB_IMPORT_ROOTS. Follow, cancel and retry the study under `studies`."""
    return topics.submit(store, spec)


@router.post("/upload", status_code=202)
def submit_with_table(store: StoreOf, table: UploadFile, spec: Annotated[str, Form()] = "{}") -> studies.StudyDetail:
    """The table itself, and the spec as JSON, in which `data` may be left out."""
    if (table.size or 0) > topics.MAX_TABLE_MB * 2**20:
        raise TooLargeError(f"The table may have {topics.MAX_TABLE_MB} MB at most.")
    try:
        given = {**json.loads(spec), "data": table.filename or "table"}
    except (ValueError, TypeError):
        raise InputError("spec: this is not a JSON object.") from None
    return topics.submit(store, parse(TopicSpec, given), table.file.read())


@router.get("/{id}/report")
def topic_report(store: StoreOf, id: str) -> TopicReport:
    """Also while the study runs."""
    return topics.report(store, id)


@router.get("/{id}/results.csv")
def results_table(store: StoreOf, id: str) -> Response:
    return Response(topics.results_csv(store, id), media_type="text/csv", headers=attachment(f"topics-{id}.csv"))


@router.get("/detectors/{id}/videos")
def scored_videos(store: StoreOf, id: str) -> list[topics.ScoredVideo]:
    """A detector's scores and attention for each test video."""
    return topics.scored_videos(store, id)


@router.post("/{id}/predict", status_code=202)
def predict_topic(store: StoreOf, id: str, question: Question) -> jobs.JobDetail:
    """`id` is a study's or a detector's. The answer is the `result` of the job."""
    return topics_answers.ask(store, id, question)


@router.post("/{id}/predict/upload", status_code=202)
def predict_topic_of_upload(
    store: StoreOf, id: str, file: UploadFile, architecture: Architecture | None = None, features: str | None = None
) -> jobs.JobDetail:
    """A video, a zip of OpenPose JSON, a corpus .npz, features as .npy or HDF5, or a transcript as .txt."""
    choice = parse(Choice, {"architecture": architecture, "features": features})
    return topics_answers.ask_upload(store, id, choice, file.filename or "", file.file)
