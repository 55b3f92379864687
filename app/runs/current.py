"""The functions that act on the current run, with wandb's call shapes, and the ending of runs with their process."""

import os
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from signlab.app.runs import exits, provenance, starting
from signlab.app.runs.mappings import Config, Summary
from signlab.app.runs.recorder import say
from signlab.app.runs.run import Run
from signlab.app.runs.starting import variable
from signlab.app.runs.values import settings_of

Settings = SimpleNamespace  # of wandb's settings, those that `init` also takes count, and `silent` and `quiet`
AlertLevel = SimpleNamespace(INFO="INFO", WARN="WARN", ERROR="ERROR")
util = SimpleNamespace(generate_id=starting.generate_id)

run: Run | None = None
config = Config()  # before `init`, it gathers settings for the next run
summary: Summary | dict[str, Any] = {}

_last: Run | None = None
_open: list[Run] = []
_ended_amid: list[Run] = []  # finished in a `finally` or an `except`: they fail after all if the script then does


def init(
    entity: str | None = None,
    project: str | None = None,
    dir: str | os.PathLike | None = None,
    id: str | None = None,
    name: str | None = None,
    notes: str | None = None,
    tags: Sequence[str] | None = None,
    config: Any = None,
    *,
    group: str | None = None,
    job_type: str | None = None,
    mode: str | None = None,
    resume: bool | str | None = None,
    reinit: bool | str | None = None,
    config_exclude_keys: Sequence[str] | None = None,
    config_include_keys: Sequence[str] | None = None,
    save_code: bool | None = None,
    sync_tensorboard: bool | None = None,
    settings: Any = None,
    **others: Any,
) -> Run:
    """Start a run, and make it the current one. It goes to SIGNLAB_URL if that is set, and otherwise to the home.

    `config` is a mapping, an argparse Namespace, a dataclass or any object with attributes. `mode` is "online",
    "offline", "disabled" or "shared". `resume` is "allow", "must" or "never" with an `id`, or "auto" without.
    A current run is finished first, unless `reinit` is "return_previous" or "create_new", or nothing is given at all.
    """
    options = settings_of(settings)
    is_bare = all(value is None for value in (project, id, name, config, group, mode, reinit))
    if run and run._owner == os.getpid() and reinit != "create_new":
        if is_bare or reinit is False or reinit == "return_previous":
            return run
        finish()
    mode = "disabled" if variable("DISABLED") in ("true", "True", "1") else mode
    if isinstance(tags, str):
        tags = [tags]
    started = starting.start(
        project or options.get("project") or variable("PROJECT"),
        variable("RUN_ID") if id is None else id,
        mode or options.get("mode") or variable("MODE") or "online",
        resume or options.get("resume") or variable("RESUME"),
        {
            "name": name or variable("NAME"),
            "notes": notes or variable("NOTES"),
            "tags": tags or (listed.split(",") if (listed := variable("TAGS")) else None),
            "group": group or variable("RUN_GROUP"),
            "job_type": job_type or variable("JOB_TYPE"),
        },
        ({} if run else _take_config()) | starting.read_config(config, config_include_keys, config_exclude_keys),
    )
    started._parent_folder = Path(dir).absolute() if dir else None
    _adopt(started, is_current=not (run and reinit == "create_new"))
    if save_code and (script := provenance.script()):
        started._save(script, script.parent, "code/")
    if (sync_tensorboard or others.pop("tensorboard", None)) and not started.disabled:
        from signlab.app.runs.tensorboard import forward_events

        forward_events(started)
    for option in sorted(name for name in ("fork_from", "resume_from", "monitor_gym") if others.get(name)):
        started._recorder().problem(f"signlab has no `{option}`, so it was passed over.")
    if not (started.disabled or options.get("silent") or options.get("quiet") or variable("SILENT")):
        verb = "Resuming" if started.resumed else "Logging"
        say(f"{verb} '{started.name}' of '{started.project}': {started.url or 'see it with `signlab up`'}")
    return started


def log(data: Mapping[str, Any], step: int | None = None, commit: bool | None = None) -> None:
    """Log to the current run: see `Run.log`."""
    (run or _any_run()).log(data, step, commit)


def finish(exit_code: int | None = None, quiet: bool | None = None) -> None:
    """End the current run: see `Run.finish`. A script that ends without it finishes its runs all the same."""
    if run:
        run.finish(exit_code)


def login(*_: Any, **__: Any) -> bool:
    """Does nothing, since signlab has no accounts. A wandb key that is passed here is neither kept nor sent."""
    return True


setup = require = login


def _on_current(name: str) -> Any:
    def call(*arguments: Any, **options: Any) -> Any:
        return getattr(run or _any_run(), name)(*arguments, **options)

    call.__name__ = call.__qualname__ = name
    call.__doc__, call.__wrapped__ = getattr(Run, name).__doc__, getattr(Run, name)  # type: ignore[attr-defined]
    return call


define_metric, save, watch, unwatch = map(_on_current, ("define_metric", "save", "watch", "unwatch"))
alert, log_artifact, log_model = map(_on_current, ("alert", "log_artifact", "log_model"))


def _any_run() -> Run:
    """With no current run, the last one or a new one, rather than an error in the middle of training."""
    if _last:
        return _last
    say("There was no `signlab.init`, so a run is started.")
    return init()


def _take_config() -> dict[str, Any]:
    """What was set before `init`, or by `signlab.config = ...`, as wandb's older examples do."""
    assigned = vars(sys.modules["signlab"]).pop("config", None)
    return (dict(config) if config._on_change is None else {}) | settings_of(assigned)


def _adopt(started: Run, is_current: bool) -> None:
    global run, config, summary, _last

    def forget(state: str) -> None:
        global run
        _open.remove(started)
        if run is started:
            run = None
            started.config.update(_take_config())
        if state == "finished" and sys.exception():
            _ended_amid.append(started)

    _end_with_process(os.getpid())
    _ended_amid.clear()  # the script went on
    _open.append(started)
    started.on_finish.append(forget)
    if is_current:
        run, config, summary, _last = started, started.config, started.summary, started


@cache
def _end_with_process(pid: int) -> None:
    exits.at_end(_end_all)


def _end_all(error: BaseException | None) -> None:
    for each in list(_open):
        each.__exit__(None, error, None)
    if error and not (isinstance(error, SystemExit) and not error.code):
        for each in _ended_amid:
            each._fail_after_all(error)
