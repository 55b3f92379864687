"""Transfer studies: checking a spec, queueing it, adding donors to it, and importing cells made elsewhere."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

from signlab.app import devices
from signlab.app.errors import ConflictError, NotFoundError
from signlab.app.operations import donors, looks, studies
from signlab.app.store import Store, cells, corpora, queue
from signlab.app.store.tables import Cell, Job, Study, Worker
from signlab.app.validation import parse
from signlab.models.errors import InputError
from signlab.models.measures import NamedCorpus
from signlab.models.transfer.planning.imported import read_cells
from signlab.models.transfer.planning.plan import Plan
from signlab.models.transfer.planning.study import Planned, plan_study
from signlab.models.transfer.spec import StudySpec


class Size(BaseModel):
    """What a spec means, before anything is queued."""

    donors: int
    new_donors: int  # the others exist already
    cells: int  # of the full-size donors on all clips
    all_cells: int  # with the floors, the audit and smaller donors
    jobs: int
    new_jobs: int
    notes: list[str]


def check(store: Store, spec: StudySpec) -> Size:
    planned = _plan(store, spec)
    plan = planned.plan
    with store.read() as db:
        new = planned.tasks.keys() - set(
            db.scalars(select(Job.id).where(Job.id.in_(planned.tasks), Job.state == "done"))
        )
        costs = looks.costs(looks.count_looks(db, plan))
    main = sum(not series.floor and series.size == 1 for series in plan.series)
    return Size(
        donors=len(plan.donors),
        new_donors=len(new & {donor.id for donor in plan.donors}),
        cells=main * sum(episode.subset == "all" for episode in plan.episodes),
        all_cells=plan.count_cells(),
        jobs=len(planned.tasks),
        new_jobs=len(new),
        notes=costs + plan.notes,
    )


def submit(store: Store, spec: StudySpec) -> studies.StudyDetail:
    if "name" not in spec.model_fields_set:
        spec = spec.model_copy(update={"name": f"{' vs '.join(spec.arms)} on {', '.join(spec.targets)}"[:200]})
    return _queue(store, queue.new_id(), spec, _plan(store, spec), is_new=True)


def add_donors(store: Store, study: str, more: int) -> studies.StudyDetail:
    """Give every trained arm this many more seeds, on the corpus versions and recipes that the study ran on."""
    with store.read() as db:
        row = studies.find(db, study)
    if row.kind != "transfer":
        raise ConflictError("Donors can be added only to a transfer study that signlab ran.")
    old, before = parse(StudySpec, row.spec), Plan.model_validate(row.plan)
    if not (seeds := {arm: old.seeds(arm) + more for arm in old.arms if not old.checkpoints(arm)}):
        raise ConflictError("This study's donors are all imported. Import more, and list them in a new study.")
    spec = parse(
        StudySpec, row.spec | {"donor_seeds": old.donor_seeds + more if isinstance(old.donor_seeds, int) else seeds}
    )
    versions = {use.name: str(use.version) for use in (before.donor, *before.targets) if use}
    sources = {name: corpora.open_version(store, version, name) for name, version in versions.items()}
    return _queue(store, study, spec, plan_study(spec, sources, before.memory), is_new=False)


def import_cells(store: Store, data: bytes, name: str, baseline: str | None = None, unit: str | None = None) -> str:
    """Returns the new study's id."""
    plan, accuracies = read_cells(data, baseline, unit)
    study = Study(id=queue.new_id(), kind="imported", name=name, spec={}, **_described(plan))
    with store.write() as db:
        if db.get(Cell, next(iter(accuracies))) is None:  # the same file has the same keys
            db.execute(insert(Cell), [{"series": s, "episode": e, "accuracy": a} for (s, e), a in accuracies.items()])
        db.add(study)
    return study.id


def _plan(store: Store, spec: StudySpec) -> Planned:
    sources: dict[str, NamedCorpus] = {}
    for name in spec.corpora:
        try:
            sources[name] = corpora.open_named(store, name)
        except NotFoundError as error:
            field = "donor" if name == spec.donor else "targets"
            raise InputError(f"{field}: {error} Import one with: signlab corpus import PATH --name NAME") from None
    for arm in spec.arms:
        donors.check_imported(store, spec, arm)
    with store.read() as db:
        return plan_study(spec, sources, _training_memory(store, db))


def _training_memory(store: Store, db: Session) -> float:
    """Of the smallest slot that a donor may land on: among known workers, or else on this machine."""
    memory: Mapping[str, float] = dict(
        db.execute(select(Worker.queue, func.min(Worker.memory)).group_by(Worker.queue)).all()
    )
    if not memory:
        local = sorted([devices.cpu(store.settings), *devices.gpus()], key=lambda device: -device.memory)
        memory = {device.queue: device.memory for device in local}
    return memory.get("gpu") or memory["cpu"]


def _queue(store: Store, study: str, spec: StudySpec, planned: Planned, is_new: bool) -> studies.StudyDetail:
    plan = planned.plan
    for data in planned.files.values():
        store.files.put_bytes(data, ".npy")
    with store.write() as db:
        if not is_new:
            studies.find(db, study)  # it may have been deleted meanwhile
        plan.looks = looks.count_looks(db, plan, study)
        spec_json = spec.model_dump(mode="json", exclude_unset=True)
        db.merge(Study(id=study, kind="transfer", name=spec.name, spec=spec_json, cancelled=False, **_described(plan)))
        for target in plan.targets:
            own = {e.id: planned.episodes[e.id] for e in plan.episodes if e.target == target.name}
            cells.save_episodes(db, str(target.version), own)
        db.flush()
        queue.enqueue(db, planned.tasks.values(), priority=_priority(plan), studies=[study])
    return studies.get_study(store, study)


def _priority(plan: Plan) -> int:
    """The order of magnitude of the work, so that studies of a like size take their turn and small ones go first."""
    recipes = [(donor.clips or 1, plan.settings[donor.arm].training) for donor in plan.donors]
    return len(str(sum(clips * r.epochs * r.width * r.blocks * r.frames for clips, r in recipes)))


def _described(plan: Plan) -> dict[str, Any]:
    source = plan.donor.title if plan.donor else "imported"
    about = f"{' vs '.join(plan.arms)} · {source} → {', '.join(target.title for target in plan.targets)}"
    return {"plan": plan.model_dump(mode="json"), "about": about, "synthetic": plan.synthetic}
