"""Finished donors, trained here or imported from the official CTR-GCN repository."""

from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import select

from signlab.app.operations import jobs
from signlab.app.store import Store
from signlab.app.store.tables import Job
from signlab.models.arms import Arm
from signlab.models.errors import InputError, listing
from signlab.models.transfer.jobs.donor import ImportOfficial, SavedDonor, TrainDonor
from signlab.models.transfer.spec import StudySpec

MAX_CHECKPOINT_MB = 200
_FIXED_BY_TRAINING = ("encoder", "features", "phonology", "loss", "pairs", "invent")
KINDS = (TrainDonor.kind, ImportOfficial.kind)


class DonorSummary(BaseModel):
    id: str
    title: str
    imported: bool
    channels: int
    in_language: float | None


def list_donors(store: Store, limit: int = 100, offset: int = 0) -> list[DonorSummary]:
    """Newest first."""
    done = select(Job.id, Job.kind, Job.title, Job.result).where(Job.kind.in_(KINDS), Job.state == "done")
    with store.read() as db:
        rows = db.execute(done.order_by(Job.position.desc()).limit(limit).offset(offset)).all()
    return [
        DonorSummary(
            id=key,
            title=title,
            imported=kind == ImportOfficial.kind,
            channels=saved.channels,
            in_language=saved.in_language,
        )
        for key, kind, title, result in rows
        if result and (saved := SavedDonor.model_validate(result))
    ]


def import_official(store: Store, name: str, checkpoint: Path) -> jobs.JobDetail:
    """The job's id is the donor's."""
    stored = store.files.put_bytes(checkpoint.read_bytes(), ".pt")
    return jobs.start(store, ImportOfficial(file=stored).job(f"Import donor {name}"))


def check_imported(store: Store, spec: StudySpec, arm: str) -> None:
    """Refuse an arm whose checkpoints are unknown, or cannot do what it asks."""
    field, resolved = f"arm.{arm}.checkpoints", spec.resolved_arm(arm)
    for donor in spec.checkpoints(arm):
        with store.read() as db:
            job = db.get(Job, donor)
        if job is None or job.kind != ImportOfficial.kind or job.result is None:
            raise InputError(
                f"{field}: there is no imported donor '{donor}'. Import it with: signlab donor import FILE"
            )
        if (channels := SavedDonor.model_validate(job.result).channels) != spec.channels:
            raise InputError(f"{field}: donor {donor} takes {channels} channels. Set channels = {channels}.")
        if fixed := [key for key in _FIXED_BY_TRAINING if getattr(resolved, key) != getattr(Arm, key)]:
            raise InputError(f"{field}: a checkpoint's network and training are settled. Remove {listing(fixed)}.")
