"""Recognisers: a row for each name, rows for the revisions to go back to, and each revision's ONNX model."""

import hashlib
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NoReturn

from sqlalchemy import ForeignKey, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from signlab.app.errors import ConflictError, NotFoundError
from signlab.app.store import Store, corpora, kinds
from signlab.app.store.database import now
from signlab.app.store.keyed_files import KeyedFiles
from signlab.app.store.tables import Base, CorpusVersion, Job
from signlab.models import errors
from signlab.models.audit.training_clips import TrainingClips
from signlab.models.errors import choices
from signlab.models.jobs import new_id
from signlab.models.recogniser.jobs import SaveStarter
from signlab.models.recogniser.records import DonorCheck
from signlab.models.recogniser.verdict import check_donor
from signlab.models.transfer.jobs.donor import TrainDonor

if TYPE_CHECKING:
    from signlab.models.recogniser.runtime import Recogniser

KEPT = 3  # earlier revisions that a build replaced, and as many that a restore did: an Undo pushes out no build
Ending = Literal["build", "add", "remove", "move", "restore"]


class Revision:
    """The columns that make a recogniser."""

    donor: Mapped[str] = mapped_column(ForeignKey("jobs.id"))  # a donor's job, or the starter's
    encoder: Mapped[str]  # the file of the exported donor
    examples: Mapped[str] = mapped_column(ForeignKey("corpus_versions.id"))
    details: Mapped[dict[str, Any]]

    def contents(self) -> dict[str, Any]:
        return {"donor": self.donor, "encoder": self.encoder, "examples": self.examples, "details": self.details}


class StoredRecogniser(Revision, Base):
    __tablename__ = "recognisers"
    name: Mapped[str] = mapped_column(primary_key=True)
    revision: Mapped[str]  # names its model, and changes with it
    updated: Mapped[float] = mapped_column(default=now(), onupdate=now())


class EarlierRevision(Revision, Base):
    __tablename__ = "recogniser_revisions"
    revision: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(ForeignKey("recognisers.name", ondelete="CASCADE"))
    position: Mapped[int]  # higher for one that ended later
    ended_by: Mapped[str]  # an `Ending`
    updated: Mapped[float]


def find(db: Session, name: str) -> StoredRecogniser:
    return db.get(StoredRecogniser, name) or _missing(db, name)


def revision_of(db: Session, name: str) -> str:
    """Without reading the row's details, which list every word."""
    return db.scalar(select(StoredRecogniser.revision).where(StoredRecogniser.name == name)) or _missing(db, name)


def _missing(db: Session, name: str) -> NoReturn:
    raise NotFoundError(f"There is no recogniser '{name}'. {choices(name, db.scalars(select(StoredRecogniser.name)))}")


def refuse_to_replace(old: StoredRecogniser | None, replace: bool) -> None:
    if old is not None and not replace:
        raise ConflictError(
            f"There is a recogniser '{old.name}' already. Choose another name, or say that it is to be replaced."
        )


def earlier(db: Session, name: str) -> list[EarlierRevision]:
    """The latest first."""
    own = select(EarlierRevision).where(EarlierRevision.name == name)
    return list(db.scalars(own.order_by(EarlierRevision.position.desc())))


def succeed(db: Session, new: StoredRecogniser, ending: Ending) -> list[str]:
    """Make this row the present revision, and keep the one that was. Returns the revisions whose models can go."""
    dropped = []
    if old := db.get(StoredRecogniser, new.name):
        past = earlier(db, new.name)
        kept = []
        for cause in ("build", "restore"):
            kept += [row for row in past if row.ended_by == cause][: KEPT - 1 if cause == ending else KEPT]
        dropped = [row for row in past if row not in kept]
        for row in dropped:
            db.delete(row)
        place = {"position": past[0].position + 1 if past else 0, "ended_by": ending, "updated": old.updated}
        db.add(EarlierRevision(name=old.name, revision=old.revision, **old.contents(), **place))
        new.details = new.details | {"used_ids": sorted(used_ids(old) | used_ids(new))}
    db.merge(new)
    return [row.revision for row in dropped]


def used_ids(row: Revision) -> set[str]:
    """Of the examples that were ever added or removed under this name. No new example may get one."""
    return {*row.details["added"], *row.details.get("used_ids", ())}


def is_starter(store: Store, donor: str) -> bool:
    with store.read() as db:
        return db.scalar(select(Job.kind).where(Job.id == donor)) == SaveStarter.kind


def starter() -> SaveStarter:
    """The job that stores this signlab's starter. Its files are hashed, since loading it would need PyTorch."""
    files = sorted(Path(errors.__file__).with_name("donor").glob("starter*.*"))
    digest = hashlib.sha256(b"".join([version("signlab").encode(), *(file.read_bytes() for file in files)]))
    return SaveStarter(digest=digest.hexdigest()[:16])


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


def open_model(store: Store, row: StoredRecogniser) -> "Recogniser":
    from signlab.models.recogniser.runtime import Recogniser  # so that other commands do not load ONNX Runtime

    clips = corpora.open_version(store, row.examples).corpus.clip_id.tolist()
    return Recogniser(read_model(store, row.revision), clips)


def remove_model(store: Store, revision: str) -> None:
    _keyed_files(store).remove(revision)


def _keyed_files(store: Store) -> KeyedFiles:
    return KeyedFiles(store.files, "recognisers")
