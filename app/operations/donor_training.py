"""Training a donor by itself, with no study."""

import re
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import select

from signlab.app import one_arm
from signlab.app.operations import jobs, transfer
from signlab.app.store import Store, corpora, queue
from signlab.app.store.donors import KeptDonor, keep
from signlab.app.store.tables import ACTIVE, Job, LogLine
from signlab.models.errors import InputError
from signlab.models.fields import AnyOf, Name, Several, Strict
from signlab.models.measures import NamedCorpus
from signlab.models.recipes import Precision
from signlab.models.transfer.donor_origin import Origin
from signlab.models.transfer.jobs.donor import ConvertDonors, ImportDonor, RestoreDonor
from signlab.models.transfer.planning.selection import Selection
from signlab.models.transfer.planning.selection import select as select_clips
from signlab.models.transfer.spec import StudySpec


class TrainRequest(Strict):
    """The arguments of `signlab.train_donor`, with corpora by their names."""

    corpora: Several[Name] = Field(max_length=20, description="Several are pooled")
    arm: Name = "best"
    preset: Literal["paper", "cpu", "smoke"] = "cpu"
    seed: int = Field(0, ge=0, lt=2**31)
    name: Name | None = None
    settings: dict[str, Any] = Field({}, description="What differs from the arm, such as `epochs` or `encoder`")
    targets: AnyOf[Name] = Field([], max_length=50, description="Not trained on. Nodes that they lack are masked")
    split_by: Name | dict[Name, Name] | None = None
    words: int | list[Name] | dict[Name, int | list[Name]] | None = None
    nodes: Name | list[int] | None = None
    channels: Literal[2, 3] = 2
    phonology_table: dict[str, dict[str, str]] | None = None
    precision: Precision | None = None


class StartedDonor(jobs.JobDetail):
    notes: list[str]


def start(store: Store, request: TrainRequest) -> StartedDonor:
    """The job's id is the donor's. It is that of a study's donor with the same clips, settings and seed."""
    learnt, tested = ({n: corpora.open_named(store, n) for n in names} for names in (request.corpora, request.targets))
    keys = request.model_dump(exclude={"corpora", "targets", "arm", "settings", "seed", "name"})
    spec, data, view, notes = one_arm.plan_donor(
        learnt, tested, request.arm, request.settings, choose=_selected, **keys
    )
    arm, recipes = spec.resolved_arm(one_arm.ARM), one_arm.fitted(spec, *transfer.training_slots(store))
    label = one_arm.changed_name(request.arm, request.settings)
    title = f"{label} donor {request.seed} on {data.use.title}"
    job = data.training(arm, recipes.training, view, request.seed).job(f"Train {title}")
    for file in data.files.values():
        store.files.put_bytes(file, ".npy")
    origin = Origin(
        corpora=data.use.parts or [data.use],
        arm=label,
        preset=request.preset,
        seed=request.seed,
        whole_arm=arm,
        finetune=recipes.finetune,
    )
    with store.write() as db:
        queue.enqueue(db, [job])
        before = db.get(KeptDonor, job.id)
        db.add_all(LogLine(job=job.id, text=note) for note in notes if not before)
        keep(db, job.id, request.name or (before.name if before else title), origin)
    return StartedDonor(**dict(jobs.get_job(store, job.id)), notes=notes)


def _selected(spec: StudySpec, source: NamedCorpus) -> Selection:
    """`select`, with its advice on `split_by` as a setting in place of TOML."""
    try:
        return select_clips(spec, source)
    except InputError as error:
        advice = r"the setting split_by=\1 (on the command line, --split-by \1)"
        raise InputError(re.sub(r'split_by = \{ ".*?" = "(.*?)" \}', advice, str(error))) from None


def under_way(store: Store) -> list[jobs.JobDetail]:
    """The jobs that train, import or convert donors for their own sake."""
    own = Job.id.in_(select(KeptDonor.id)) | Job.kind.in_([ImportDonor.kind, RestoreDonor.kind, ConvertDonors.kind])
    with store.read() as db:
        ids = db.scalars(select(Job.id).where(Job.state.in_(ACTIVE), own).order_by(Job.position).limit(50)).all()
    return [jobs.get_job(store, job) for job in ids]
