"""Starting a run, or resuming one."""

import os
import re
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from signlab.app.runs import limits, provenance
from signlab.app.runs.recorder import JournalRecorder, say
from signlab.app.runs.run import Run
from signlab.app.runs.spool import Destination, Header, Lock, fingerprint
from signlab.app.runs.values import as_name, plain, settings_of
from signlab.models.errors import InputError

_MODES = ("online", "offline", "disabled", "shared")
_RESUMING = (None, "allow", "must", "never", "auto")


def generate_id(length: int = 8) -> str:
    """A new id for a run. It leaves the script's random numbers alone."""
    return "".join("abcdefghijklmnopqrstuvwxyz234567"[byte % 32] for byte in os.urandom(length))


def variable(name: str) -> str | None:
    """Scripts and their launchers also set wandb's variables."""
    return os.environ.get(f"SIGNLAB_{name}") or os.environ.get(f"WANDB_{name}") or None


def read_config(config: Any, include: Any, exclude: Any) -> dict[str, Any]:
    if isinstance(config, str | os.PathLike):
        raise InputError(f"config is the path '{config}'. Read the file, and pass what it holds.")
    values = settings_of(config)
    return {key: v for key, v in values.items() if (include is None or key in include) and key not in (exclude or ())}


def start(project: Any, id: Any, mode: str, resume: Any, description: dict[str, Any], config: dict[str, Any]) -> Run:
    """`description` holds the name, notes, tags, group and job type, or None for each."""
    mode = {"dryrun": "offline", "run": "online"}.get(mode, mode)
    if mode not in _MODES:
        raise InputError(f"mode is '{mode}'. Choose from: {', '.join(_MODES)}.")
    if (resume := {True: "allow" if id else "auto", False: None}.get(resume, resume)) not in _RESUMING:
        id, resume = id or resume, "allow"  # older scripts give the id here
    if resume == "must" and id is None:
        raise InputError('resume="must" needs the id of the run.')
    if id is not None and not re.fullmatch(limits.RUN_ID, str(id)):
        raise InputError(f"The id '{id}' may have 128 letters, digits and any of _.,=+@- and starts with no sign.")
    script, destination = provenance.script(), Destination.from_environment()
    project = as_name(project or (script.stem if script else "uncategorized"))
    marker = None
    if resume == "auto" and id is None and mode != "disabled":
        same = fingerprint(destination.place, project, str(Path.cwd()), sys.argv[:1], plain([description, config]))
        id = _unfinished(marker := destination.spool / f"resume-{same}")
    is_known, id = id is not None, str(generate_id() if id is None else id)
    header = Header(
        id,
        project,
        as_name(description["name"] or f"{time.strftime('%b%d-%H%M').lower()}-{id[:8]}"),
        destination.place,
        destination.key,
        offline=mode == "offline" and destination.url is not None,
        asks=is_known and resume is not None,
    )
    run = Run(None if mode == "disabled" else destination, header)
    try:
        recorder = run._recorder()
    except OSError as error:
        raise InputError(f"The run cannot be kept in {destination.home}: {error}. Set SIGNLAB_HOME.") from None
    try:
        run._is_relative = is_known and mode != "shared"
        if header.asks and isinstance(recorder, JournalRecorder):
            _resume(run, recorder.ask(), resume)
        for field, value in description.items():
            setattr(run, field, [*run.tags, *value] if field == "tags" and value else value)
        run.config.update(config)
    except BaseException:
        recorder.abandon()
        raise
    if isinstance(recorder, JournalRecorder):
        run._record_provenance()
        recorder.flush()  # a script that is killed at once still leaves its run
        if marker:
            marker.write_text(f"{id}\n{recorder.journal.folder.name}")
            run.on_finish.append(lambda state: marker.unlink(missing_ok=True) if state == "finished" else None)
    return run


def _unfinished(marker: Path) -> str | None:
    """The id of the last run that was started in the same way, if it ended badly."""
    with suppress(OSError, ValueError):
        id, journal = marker.read_text().splitlines()
        return None if Lock.is_taken(marker.with_name(journal) / "writer.lock") else id
    return None


def _resume(run: Run, receipt: dict[str, Any] | None, resume: str) -> None:
    if receipt is None:
        say(f"The run '{run.id}' cannot be looked up now. If it exists, what is logged will follow its last step.")
        return
    run.resumed = receipt["next_step"] is not None
    if resume == "must" and not run.resumed:
        raise InputError(f"There is no run '{run.id}' in the project '{run.project}' to resume.")
    if resume == "never" and run.resumed:
        raise InputError(f"There is a run '{run.id}' already. Choose another id, or pass resume=\"allow\".")
    earlier = dict(receipt["earlier"])
    run.id, run._step, run._is_relative = receipt["id"], receipt["next_step"] or 0, False
    dict.update(run.config, config := earlier.pop("config", {}))
    run._logged_config |= plain(config)
    for key, value in earlier.pop("summary", {}).items():
        run._recorder().changes.summary[key] = float(value) if value in ("NaN", "Infinity", "-Infinity") else value
    run._description |= earlier | {"tags": tuple(earlier.get("tags", ()))}
