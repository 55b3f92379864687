"""Taking in what runs log, each batch exactly once."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from signlab.app.runs import limits
from signlab.app.runs.records import Batch, Delivery, LoggedFile, Receipt
from signlab.app.runs.values import plain
from signlab.app.store import Store, run_series
from signlab.app.store.database import now
from signlab.app.store.run_series import Points
from signlab.app.store.runs import SILENT_SECONDS, RunFile, RunWriter, StoredRun
from signlab.models.cache_keys import key_of
from signlab.models.errors import InputError

_DESCRIPTION = ("name", "group", "job_type", "notes", "tags")
_DETAILS_BYTES = 2**16


def receive(store: Store, id: str, delivery: Delivery, token: str | None = None) -> Receipt:
    """`token` names a log-only token. A delivery without batches is a heartbeat, and makes no run."""
    sizes = file_sizes(store, delivery.batches)
    with store.write() as db:
        id, run = _own_run(db, id, delivery.project, token)
        writer, problems = db.get(RunWriter, (id, delivery.writer)), list[str]()
        received = writer.received if writer else 0
        batches = delivery.batches[received - delivery.first :] if delivery.first <= received else []
        if run is None and not batches:
            return Receipt(id=id, received=0)
        if run is None:
            run = new_run(db, id, delivery.project, delivery.name, delivery.started, token)
        if writer is None and not batches:
            earlier = {} if token else {name: getattr(run, name) for name in (*_DESCRIPTION, "config", "summary")}
            return Receipt(id=id, received=0, next_step=_next_step(run), earlier=earlier)
        if writer is None:
            state = None if delivery.fork else "running"
            writer = RunWriter(
                run=id, id=delivery.writer, first_step=_next_step(run), state=state, started=delivery.started
            )
            db.add(writer)
        writer.received, writer.heartbeat = received + len(batches), now()
        if batches:
            problems = apply(db, run, writer, batches, sizes)
        if delivery.last and writer.state == "running" and writer.received == delivery.first + len(delivery.batches):
            writer.state = "crashed"
        settle_state(db, run)
        return Receipt(id=id, received=writer.received, next_step=_next_step(run), problems=problems)


def file_sizes(store: Store, batches: Sequence[Batch]) -> dict[str | None, int | None]:
    return {logged.file: _size(store, logged) for batch in batches for logged in batch.files}


def new_run(db: Session, id: str, project: str, name: str, created: float, token: str | None = None) -> StoredRun:
    db.add(run := StoredRun(id=id, project=project, name=name, token=token, created=created, updated=created))
    db.flush()
    return run


def apply(
    db: Session, run: StoredRun, writer: RunWriter, batches: Sequence[Batch], sizes: dict[str | None, int | None]
) -> list[str]:
    """Add the batches to the run. Returns what went past its limits, which is noted on the run too."""
    problems: list[str] = []
    changes: dict[str, dict[str, Any]] = {"config": {}, "summary": {}, "step_metrics": {}}
    parts: dict[str, list[Any]] = defaultdict(list)
    # A journal that comes late must not undo what a resumed run has said since.
    starts = select(func.max(RunWriter.started)).where(RunWriter.run == run.id, RunWriter.state.is_not(None))
    is_late = batches[-1].time < (latest := db.scalar(starts) or 0) and writer.started < latest
    for batch in batches:
        for name, rows in batch.points.items():
            if len(rows):
                parts[name].append(rows)
                changes["summary"][name] = plain(rows[-1][2])
        for field, change in changes.items():
            change.update(getattr(batch, field))
        _describe(run, batch, problems, only_blanks=is_late)
        if batch.state and writer.state:
            writer.state = batch.state
    series = {name: _points(np.concatenate(rows), writer) for name, rows in parts.items()}
    for name in _surplus(db, run, list(series)):
        del series[name], changes["summary"][name]
        problems.append(limits.TOO_MANY_METRICS)
    run_series.append(db, run.id, series)
    steps = [int(points.steps.max()) for points in series.values()]
    steps += _add_files(db, run, writer, [logged for batch in batches for logged in batch.files], sizes, problems)
    if is_late:
        changes = {field: change | getattr(run, field) for field, change in changes.items()}
    for name, kinds in {name: kinds for batch in batches for name, kinds in batch.aggregates.items()}.items():
        if name in series:
            changes["summary"] |= _aggregates(db, run, name, kinds, series[name].values)
    for field, change in changes.items():
        if change:
            setattr(run, field, limits.merged(field, getattr(run, field), change, problems))
    run.summary = {name: value for name, value in run.summary.items() if value is not None}
    noted = [*run.problems, *(problem for batch in batches for problem in batch.problems), *problems]
    run.problems = list(dict.fromkeys(noted))[: limits.PROBLEMS]
    run.step = max([*steps, _next_step(run) - 1]) if steps else run.step
    run.updated, run.revision = max(run.updated, batches[-1].time), run.revision + 1
    return list(dict.fromkeys(problems))


def _own_run(db: Session, id: str, project: str, token: str | None) -> tuple[str, StoredRun | None]:
    """Scripts choose ids such as "fold0". Where another project or token has taken one, this run gets a longer one."""
    longer = f"{id}-{key_of(id, project, token)[:8]}"
    found = {name: db.get(StoredRun, name) for name in (id, longer)}
    for name in (longer, id):
        if (run := found[name]) and run.project == project and token in (None, run.token):
            return name, run
    if free := [name for name, run in found.items() if run is None]:
        return free[0], None
    raise InputError(f"The id '{id}' is another run's. Choose another.")


def _next_step(run: StoredRun) -> int:
    return 0 if run.step is None else run.step + 1


def _absolute(steps: Any, writer: RunWriter) -> np.ndarray:
    return np.minimum(np.where(steps < 0, writer.first_step - 1 - steps, steps), limits.LAST_STEP)


def _points(rows: np.ndarray, writer: RunWriter) -> Points:
    return Points(_absolute(rows[:, 0].astype(np.int64), writer), rows[:, 2], rows[:, 1])


def _describe(run: StoredRun, batch: Batch, problems: list[str], only_blanks: bool) -> None:
    for field in _DESCRIPTION:
        if (value := getattr(batch, field)) is not None and not (only_blanks and getattr(run, field)):
            setattr(run, field, value)
    if only_blanks:
        return
    if batch.environment:
        kept = run.environment
        if "command" in batch.environment and "command" in kept:  # resumed: the last 20 commands and commits stay
            before = {name: kept.get(name) for name in ("command", "git")}
            kept = {
                "earlier": [*earlier[-19:], before] if isinstance(earlier := kept.get("earlier"), list) else [before]
            }
        run.environment = limits.merged("environment", kept, batch.environment, problems)
    run.error = batch.error or run.error


def _surplus(db: Session, run: StoredRun, names: list[str]) -> list[str]:
    """The new metrics for which the run has no room."""
    known = {name for _, name in run_series.sizes(db, [run.id])} if names else set()
    return [name for name in names if name not in known][limits.METRICS - len(known) :]


def _aggregates(db: Session, run: StoredRun, name: str, kinds: list[str], new: np.ndarray) -> dict[str, Any]:
    """Over the whole series, whoever wrote it. The least and the greatest pass over NaN."""
    found = {}
    for kind in kinds:
        values, weights = None, None
        with suppress(KeyError, TypeError, ValueError):  # there is none so far
            values = np.append(new, float(run.summary[f"{name}.{kind}"]))
        if values is None:
            values = run_series.read(db, [run.id], [name])[run.id, name].values
        elif kind == "mean":
            weights = np.append(np.ones(len(new)), run_series.sizes(db, [run.id])[run.id, name] - len(new))
        extreme = {"min": np.fmin, "max": np.fmax}.get(kind)
        found[f"{name}.{kind}"] = plain(extreme.reduce(values) if extreme else np.average(values, weights=weights))
    return found


def _size(store: Store, logged: LoggedFile) -> int | None:
    """None if the file is not there, as when a batch is repeated after its file was replaced and reclaimed."""
    if (logged.file is None) != (logged.kind == "histogram") or len(json.dumps(logged.details)) > _DETAILS_BYTES:
        raise InputError(
            f"'{logged.name}': all but a histogram need a `file`, and `details` may have {_DETAILS_BYTES // 1024} kB."
        )
    return store.files.size(logged.file) if logged.file else 0


def _add_files(
    db: Session, run: StoredRun, writer: RunWriter, files: list[LoggedFile], sizes: dict[Any, Any], problems: list[str]
) -> list[int]:
    """Returns their steps. A saved file takes the place of one of its name.

    Each kind has the limit to itself, so that a watched model's histograms leave room for its checkpoint.
    """
    counts = select(RunFile.kind, func.count()).where(RunFile.run == run.id).group_by(RunFile.kind)
    held, steps = Counter(dict(db.execute(counts).all()) if files else {}), []
    for logged in files:
        step = int(_absolute(np.int64(logged.step), writer))
        row = RunFile(**logged.model_dump() | {"run": run.id, "step": step, "size": sizes[logged.file]})
        same = RunFile.run == run.id, RunFile.kind == "file", RunFile.name == logged.name
        replaced = db.scalar(select(RunFile.id).where(*same)) if logged.kind == "file" else None
        if row.size is None:
            problems.append(f"'{logged.name}' is not kept: its file was not uploaded.")
        elif replaced is not None:
            row.id = replaced
            db.merge(row)
        elif held[logged.kind] >= limits.FILES:
            problems.append(f"A run may have {limits.FILES:,} of the kind '{logged.kind}'. Further ones are not kept.")
        else:
            held[logged.kind] += 1
            db.add(row)
        if logged.kind != "file":  # saving a file takes no step
            steps.append(step)
    return steps


def settle_state(db: Session, run: StoredRun) -> None:
    """It runs while any writer does, and otherwise ended as the writer that began last."""
    writers = db.execute(
        select(RunWriter.state, RunWriter.heartbeat, RunWriter.heartbeat > now() - SILENT_SECONDS)
        .where(RunWriter.run == run.id, RunWriter.state.is_not(None))
        .order_by(RunWriter.started)
    ).all()
    if writers:
        live = [heartbeat for state, heartbeat, is_recent in writers if state == "running" and is_recent]
        state, run.heartbeat = ("running", max(live)) if live else writers[-1][:2]
        if state and state != run.state:
            run.state, run.revision = state, run.revision + 1
            if state == "finished":
                run.error = None
