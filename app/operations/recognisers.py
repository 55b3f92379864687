"""Building, changing and listing recognisers. Each change is a job, whose result names the recogniser."""

import json
from typing import Self, get_args

from pydantic import Field, model_validator
from sqlalchemy import select

from signlab.app.errors import ConflictError, NotFoundError
from signlab.app.operations import donors, jobs
from signlab.app.operations.imports import AddressName, PreviewRequest, reading
from signlab.app.store import Store, corpora, queue, recognisers
from signlab.app.store.recognisers import StoredRecogniser
from signlab.app.store.tables import ACTIVE, Job
from signlab.models.arms import Arm
from signlab.models.audit.playback import Playback, playback
from signlab.models.errors import InputError, choices
from signlab.models.fields import Name, Strict
from signlab.models.recogniser.examples import without
from signlab.models.recogniser.jobs import AddClips, BuildRecogniser, ExportEncoder, RemoveClips
from signlab.models.recogniser.records import Assessment, Mirroring
from signlab.models.recogniser.verdict import basis, judged, verdict


class BuildRequest(Strict):
    name: AddressName
    donor: Name
    corpus: Name
    words: list[Name] = Field([], description="By default all of the corpus's.")
    shots: int | None = Field(None, ge=1, le=1000, description="The most examples a word.")
    mirroring: Mirroring | None = Field(None, description="By default as the donor was trained.")
    replace: bool = Field(False, description="Even if clips were added to the recogniser of this name.")


class Removal(Strict):
    words: list[Name] = []
    clips: list[str] = Field([], description="Ids, as the job that added them gave.")

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.words and not self.clips:
            raise ValueError("Give `words` or `clips`")
        return self


class RecogniserRecord(Assessment):
    name: str
    revision: str
    donor: str
    donor_title: str
    corpus: str
    mirroring: Mirroring
    channels: int
    words: int
    examples: int
    added: list[str]  # the ids of the examples that came after the corpus's
    synthetic: bool  # its examples are, or its donor
    synthetic_parts: list[str]  # which: "examples", "donor"
    basis: str = ""  # of the accuracy: "on unseen signers", "donor not checked" or "not signer-disjoint"
    updated: float


def start_build(store: Store, request: BuildRequest) -> jobs.JobDetail:
    source = corpora.open_named(store, request.corpus)
    known = set(source.corpus.label.tolist())
    if wrong := next((word for word in request.words if word not in known), None):
        raise InputError(f"The corpus '{request.corpus}' has no word '{wrong}'. {choices(wrong, known)}")
    with store.write() as db:
        donor = db.get(Job, request.donor)
        if donor is None or donor.kind not in donors.KINDS:
            raise NotFoundError(f"There is no donor '{request.donor}'. List them with: signlab donor list")
        if donor.state != "done":
            raise ConflictError(f"The donor {donor.id} is not ready: its job is {donor.state}.")
        recognisers.refuse_to_lose_clips(db.get(StoredRecogniser, request.name), request.replace)
        mirroring = request.mirroring or _usual_mirroring(donors.trained_arm(db, donor))
        export = ExportEncoder(donor=donor.id, mirroring=mirroring).job(f"Export donor {donor.id}")
        settled = {"mirroring": mirroring, "version": source.version, "export": export.id}
        build = BuildRecogniser(**request.model_dump() | settled).job(f"Build recogniser {request.name}")
        queue.enqueue(db, [export, build])
    return jobs.get_job(store, build.id)


def start_adding(store: Store, name: str, request: PreviewRequest) -> jobs.JobDetail:
    """The job's result has the ids of the new `clips`, and those files that were `skipped`."""
    params = AddClips(name=stored(store, name).name, **dict(reading(store, request)))
    return jobs.start(store, params.job(f"Add clips to {name}"))


def start_removing(store: Store, name: str, removal: Removal) -> jobs.JobDetail:
    without(corpora.open_version(store, stored(store, name).examples).corpus, removal.words, removal.clips)
    return jobs.start(store, RemoveClips(name=name, **dict(removal)).job(f"Remove clips from {name}"))


def stored(store: Store, name: str) -> StoredRecogniser:
    with store.read() as db:
        return recognisers.find(db, name)


def get_recogniser(store: Store, name: str) -> RecogniserRecord:
    return _record(store, stored(store, name))


def list_recognisers(store: Store) -> list[RecogniserRecord]:
    with store.read() as db:
        rows = db.scalars(select(StoredRecogniser).order_by(StoredRecogniser.name)).all()
    return [_record(store, row) for row in rows]


def revisions(store: Store) -> dict[str, str]:
    """By name. Cheap, for pages that follow changes."""
    with store.read() as db:
        return dict(db.execute(select(StoredRecogniser.name, StoredRecogniser.revision)).all())


def under_way(store: Store) -> list[jobs.JobRecord]:
    return [job for job in jobs.list_jobs(store, kind="recogniser.build") if job.state in ACTIVE]


def export(store: Store, name: str) -> bytes:
    """The ONNX file, whose metadata also say how good it is and what in it is synthetic."""
    import onnx  # so that other commands do not load it

    record = get_recogniser(store, name)
    model = onnx.load_from_string(recognisers.read_model(store, record.revision))
    card = record.model_dump(include={"verdict", "basis", "estimate", "synthetic", "synthetic_parts"})
    own = {entry.key: entry.value for entry in model.metadata_props}
    onnx.helper.set_model_props(model, own | {key: json.dumps(value) for key, value in card.items()})
    return model.SerializeToString()


def play_example(store: Store, name: str, example: int, revision: str | None = None) -> Playback:
    """An example's number holds for one revision."""
    row = stored(store, name)
    if revision not in (None, row.revision):
        raise ConflictError("The recogniser has changed since this answer. Ask it again.")
    if not 0 <= example < row.details["examples"]:
        raise NotFoundError(f"The examples of '{name}' are numbered 0 to {row.details['examples'] - 1}.")
    return playback(corpora.open_version(store, row.examples).corpus, example)


def delete(store: Store, name: str) -> None:
    with store.write() as db:
        db.delete(row := recognisers.find(db, name))
    recognisers.remove_model(store, row.revision)


def _usual_mirroring(arm: Arm) -> Mirroring:
    """Both images serve a donor trained for matching, and one whose rule comes from another package."""
    return next((rule for rule in get_args(Mirroring) if rule == arm.dominance and arm.loss != "cosine"), "both")


def _record(store: Store, row: StoredRecogniser) -> RecogniserRecord:
    check = recognisers.donor_check(store, row)
    details = row.details | recognisers.synthetic_marks(store, row) | {"donor_check": check}
    record = RecogniserRecord(name=row.name, revision=row.revision, donor=row.donor, updated=row.updated, **details)
    record.estimate = judged(record.estimate, check)
    record.verdict, record.basis = verdict(record.estimate, record.vocabulary, check), basis(record.estimate, check)
    return record
