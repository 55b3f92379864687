"""Recognisers: a row for each name, and the ONNX model of its present revision."""

from functools import lru_cache
from typing import Any

from sqlalchemy import ForeignKey, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from signlab.app.errors import ConflictError, NotFoundError
from signlab.app.store import Store, corpora, kinds
from signlab.app.store.database import now
from signlab.app.store.keyed_files import KeyedFiles
from signlab.app.store.queue import new_id
from signlab.app.store.tables import Base, CorpusVersion, Job
from signlab.models.audit.training_clips import TrainingClips
from signlab.models.errors import choices
from signlab.models.recogniser.records import DonorCheck
from signlab.models.recogniser.verdict import check_donor
from signlab.models.transfer.jobs.donor import TrainDonor


class StoredRecogniser(Base):
    __tablename__ = "recognisers"
    name: Mapped[str] = mapped_column(primary_key=True)
    revision: Mapped[str]  # names its model, and changes with it
    donor: Mapped[str] = mapped_column(ForeignKey("jobs.id"))
    encoder: Mapped[str]  # the file of the exported donor
    examples: Mapped[str] = mapped_column(ForeignKey("corpus_versions.id"))
    details: Mapped[dict[str, Any]]
    updated: Mapped[float] = mapped_column(default=now(), onupdate=now())


def find(db: Session, name: str) -> StoredRecogniser:
    if (found := db.get(StoredRecogniser, name)) is None:
        known = db.scalars(select(StoredRecogniser.name))
        raise NotFoundError(f"There is no recogniser '{name}'. {choices(name, known)}")
    return found


def refuse_to_lose_clips(old: StoredRecogniser | None, replace: bool) -> None:
    """A corpus can give its clips again, but those added to a recogniser may exist nowhere else."""
    if old is not None and old.details["added"] and not replace:
        raise ConflictError(
            f"Clips were added to the recogniser '{old.name}', and building it again would lose them. "
            "Choose another name, or pass --replace."
        )


def training_clips(store: Store, donor: str) -> tuple[TrainingClips, ...]:
    """For a donor whose file does not list them, as those of 0.1.0: from its job. Empty if it was trained elsewhere."""
    with store.read() as db:
        params = kinds.params_of(db.get_one(Job, donor))
        if not isinstance(params, TrainDonor) or db.get(CorpusVersion, params.corpus) is None:
            return ()
    sides = map(store.files.array, (params.train, params.held_out))
    return (TrainingClips.of(corpora.open_version(store, params.corpus), *sides),)


def donor_check(store: Store, row: StoredRecogniser) -> DonorCheck:
    """As found when it was built. 0.1.0 compared landmarks alone, so its recognisers are checked now."""
    found = row.details.get("donor_check")
    return DonorCheck(**found) if found else _checked_now(store, row.donor, row.examples)


@lru_cache(maxsize=256)
def _checked_now(store: Store, donor: str, examples: str) -> DonorCheck:
    return check_donor(training_clips(store, donor), corpora.open_version(store, examples).corpus)


def synthetic_marks(store: Store, row: StoredRecogniser) -> dict[str, Any]:
    """The fields `synthetic` and `synthetic_parts` of its record, its answers and its exported file."""
    parts = {"donor": donor_check(store, row).synthetic, "examples": row.details["synthetic"]}
    return {"synthetic": any(parts.values()), "synthetic_parts": [part for part in parts if parts[part]]}


def put_model(store: Store, model: bytes) -> str:
    """Returns its revision."""
    with store.files.scratch() as path:
        path.write_bytes(model)
        _keyed_files(store).put(f"{(revision := new_id())}/model.onnx", path)
    return revision


def read_model(store: Store, revision: str) -> bytes:
    if (model := _keyed_files(store).read(f"{revision}/model.onnx")) is None:
        raise ConflictError("The recogniser's model has just been replaced, or its file is gone. Ask again.")
    return model


def remove_model(store: Store, revision: str) -> None:
    _keyed_files(store).remove(revision)


def _keyed_files(store: Store) -> KeyedFiles:
    return KeyedFiles(store.files, "recognisers")
