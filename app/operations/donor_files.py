"""Exporting and importing donors. The stored file is only given more names, so none of this needs PyTorch."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from signlab.app.errors import ConflictError
from signlab.app.operations import donors, jobs
from signlab.app.store import Store
from signlab.app.store.tables import ACTIVE, Job
from signlab.models.transfer.donor_origin import (
    Exported,
    Origin,
    is_format_1,
    read_exported,
    same_weights,
    write_exported,
)
from signlab.models.transfer.jobs.donor import ConvertDonors, ImportDonor, RestoreDonor, SavedDonor, TrainDonor

MAX_FILE_MB = 200
SUFFIX = ".safetensors"


def export(store: Store, donor: str, path: Path) -> Exported:
    with store.read() as db:
        (found,) = donors.summaries(db, [job := donors.find(db, donor)])
    if found.needs_converting:
        raise ConflictError(
            f"The donor {donor} is stored as signlab 0.1.0 did. Convert it first: on the Donors page, or with "
            "POST /api/v1/donors/convert. The command line does so by itself."
        )
    saved = SavedDonor.model_validate(job.result)
    exported = Exported(name=found.name[:200], origin=Origin(**dict(found)), environment=saved.environment)
    if job.kind == TrainDonor.kind:
        training = TrainDonor.model_validate(job.params)
        recipe = replace(training.recipe, precision=training.recipe.precision or saved.precision)
        exported.mirrored_clips = saved.mirrored_clips
        exported.training = training.model_copy(update={"recipe": recipe})
    write_exported(store.files.local(saved.weights), exported, path)
    return exported


def start_converting(store: Store, chosen: Sequence[str] | None = None) -> jobs.JobDetail:
    """Bring these donors, or else all, to today's file format. Their ids and weights stay."""
    return jobs.start(store, ConvertDonors(donors=of_format_1(store, chosen)).job("Convert donors of signlab 0.1.0"))


def of_format_1(store: Store, chosen: Sequence[str] | None = None) -> list[str]:
    """Among these finished donors, or else all."""
    with store.read() as db:
        found = db.scalars(donors.finished() if chosen is None else donors.finished().where(Job.id.in_(chosen)))
        return [job.id for job in found if is_format_1(SavedDonor.model_validate(job.result))]


def start_import(store: Store, path: Path, file_name: str, name: str | None = None) -> jobs.JobDetail:
    """The donor's id is the `donor` of the job's result if there is one, and otherwise the job's."""
    exported, file = read_exported(path), store.files.put_bytes(path.read_bytes(), ".pt")
    name = name or (exported.name if exported else file_name)
    if exported and exported.training and not _has_other(store, exported.training.key(), path):
        return jobs.start(store, RestoreDonor(file=file, name=name).job(f"Import donor {name}"))
    return jobs.start(store, ImportDonor(file=file, name=name).job(f"Import donor {name}"))


def _has_other(store: Store, donor: str, path: Path) -> bool:
    """Whether the same training gave other weights here, as on another device, or may yet. Both donors then stay."""
    with store.read() as db:
        job = db.get(Job, donor)
    if job is None or job.state != "done":
        return job is not None and job.state in ACTIVE
    saved = SavedDonor.model_validate(job.result)
    return is_format_1(saved) or not same_weights(store.files.local(saved.weights), path)
