"""A run, as its script sees it."""

import itertools
import json
import operator
import os
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace, TracebackType
from typing import Any, Self

from signlab.app.links import link
from signlab.app.runs import limits, provenance, saving, watching
from signlab.app.runs.mappings import Config, Summary, flattened
from signlab.app.runs.media import Attachment, Table, as_media
from signlab.app.runs.recorder import JournalRecorder, Recorder, say
from signlab.app.runs.redaction import redacted
from signlab.app.runs.saving import Artifact
from signlab.app.runs.spool import Destination, Header, Progress
from signlab.app.runs.values import as_name, as_text, plain
from signlab.models.errors import InputError

_AGGREGATES = ("min", "max", "mean")


def _described(field: str, clean: Callable[[Any], Any]) -> Any:
    def write(run: "Run", value: Any) -> None:
        if value is not None:
            run._description[field] = value = clean(value)
            run._recorder().put({field: value})

    return property(lambda run: run._description.get(field), write)


def _as_tags(given: Iterable[object]) -> tuple[str, ...]:
    tags = tuple(dict.fromkeys(map(as_name, [given] if isinstance(given, str) else given)))
    if len(tags) > limits.TAGS:
        raise InputError(f"A run may have {limits.TAGS} tags, not {len(tags)}.")
    return tags


class Run:
    """One run of a script, from `signlab.init`. As a context manager it finishes at the end of its block.

    `name`, `notes`, `tags`, `group` and `job_type` may be set at any time. A copy in another process logs to it too.
    """

    name: str = _described("name", as_name)
    notes: str | None = _described("notes", lambda notes: as_text(redacted(str(notes))))
    tags: tuple[str, ...] = _described("tags", _as_tags)
    group: str | None = _described("group", as_name)
    job_type: str | None = _described("job_type", as_name)
    entity = sweep_id = None

    def __init__(self, destination: Destination | None, header: Header) -> None:
        """Without a destination it is disabled."""
        self.id, self.project, self.start_time = header.id, header.project, header.started
        self.disabled, self.offline, self.resumed = destination is None, header.offline, False
        self.config, self.summary = Config(self._set_config), Summary(self)
        self.is_finished = False
        self.on_finish: list[Callable[[str], None]] = []  # each is told the state
        self._destination, self._header = destination, header
        self._description: dict[str, Any] = {"name": header.name, "tags": ()}
        self._step, self._is_relative = 0, False  # relative to the end of a run that we could not ask
        self._writer: Recorder | None = None
        self._pid, self._owner = 0, 0 if header.fork else os.getpid()
        self._logged_config: dict[str, Any] = {}
        self._watched: list[tuple[Path, Path]] = []  # globs to look at again at the end, and their bases
        self._saved: dict[str, tuple[int, int]] = {}  # each file's size and time
        self._hooks: list[Any] = []
        self._parent_folder: Path | None = None
        self._looking: threading.Thread | None = None

    def log(self, data: Mapping[str, Any], step: int | None = None, commit: bool | None = None) -> None:
        """Log numbers, images, figures, tables and anything else, by name. It never raises, nor waits for a server.

        Without `step`, each call takes the next step, unless `commit` is False. With it, the run moves to that step
        and stays there, unless `commit` is True.
        """
        recorder = self._recorder()
        if step is not None and (type(step) is not int or not 0 <= step <= limits.LAST_STEP):
            step = self._whole_step(step)
        if step is not None and (step > self._step or self._is_relative):
            self._step, self._is_relative = step, False
        at = self._position() if step is None else step
        if commit or (commit is None and step is None):
            self._step = min(self._step + 1, limits.LAST_STEP - 1)
        row = data.copy() if type(data) is dict else {}
        for value in row.values():
            if type(value) is not float:
                row = {}
                break
        recorder.put((at, time.time(), row or self._snapshot(data)))

    def finish(self, exit_code: int | None = None, quiet: bool | None = None) -> None:
        """End the run, as failed if `exit_code` is not 0. It waits until all is delivered, but not out an outage."""
        self._end("failed" if exit_code else "finished", f"Exit code {exit_code}" if exit_code else None)

    def define_metric(
        self,
        name: str,
        step_metric: Any = None,
        step_sync: bool | None = None,
        hidden: bool | None = None,
        summary: str | None = None,
        goal: str | None = None,
        overwrite: bool | None = None,
    ) -> SimpleNamespace:
        """Give a metric, or a glob such as "val/*", another x axis, or a summary of "min", "max" or "mean"."""
        best = "max" if str(goal).startswith("max") else "min"
        kinds = [best if kind == "best" else kind for kind in (summary or "").lower().replace(",", " ").split()]
        if unknown := set(kinds) - {*_AGGREGATES, "last", "none", "copy"}:
            self._recorder().problem(f"'{name}' has no summary '{min(unknown)}'. There are min, max, mean and last.")
        if kinds:
            self._recorder().put({"aggregates": {as_name(name): [kind for kind in _AGGREGATES if kind in kinds]}})
        if step_metric is not None:
            self._recorder().put({"step_metrics": {as_name(name): as_name(getattr(step_metric, "name", step_metric))}})
        return SimpleNamespace(name=name)

    def save(self, glob_str: Any = None, base_path: Any = None, policy: str = "live", glob: bool = True) -> list[str]:
        """Keep the files of a path or a glob. "now" copies them now, "end" when the run ends, and "live" at both."""
        if glob_str is None or self.disabled:
            return []
        pattern = Path(os.path.normpath(Path(glob_str).expanduser().absolute()))
        bases = [Path(os.path.normpath(Path(base_path).absolute()))] if base_path else [self._folder(), Path.cwd()]
        base = next((base for base in bases if pattern.is_relative_to(base)), pattern.parent)
        if policy != "now" and (pattern, base) not in self._watched:
            self._watched.append((pattern, base))
        return [] if policy == "end" else self._save(pattern, base, must_match=policy == "now")

    def log_artifact(self, artifact_or_path: Any, name: str | None = None, type: str | None = None, **more: Any) -> Any:
        """Keep an `Artifact`, a file or a folder under artifacts/NAME/TIME, so that no version replaces another."""
        if isinstance(artifact := artifact_or_path, Artifact):
            source = artifact.folder
        else:
            source = Path(artifact_or_path).absolute()
            artifact = Artifact(name or source.name, type)
        prefix = f"artifacts/{artifact.name}/{time.strftime('%Y%m%d-%H%M%S')}.{time.time_ns() // 1000 % 10**6:06}/"
        self._save(source, source if source.is_dir() else source.parent, prefix, must_match=not source.exists())
        about = {key: getattr(artifact, key) for key in ("type", "description", "metadata", "references")} | more
        document = json.dumps(redacted(plain(about))).encode()
        self._attach([*artifact.attachments, Attachment("file", as_name(f"{prefix}.artifact.json"), document, {})])
        return artifact

    def log_model(self, path: Any, name: str | None = None, aliases: Sequence[str] | None = None) -> None:
        """Keep a model's file or folder as an artifact."""
        self.log_artifact(path, name, "model", aliases=aliases)

    def log_code(
        self, root: Any = ".", name: str | None = None, include_fn: Any = None, exclude_fn: Any = None
    ) -> None:
        """Keep the Python files below `root` under code/. The functions take a path, or a path and the root."""

        def holds(test: Any, path: Path) -> bool:
            return bool(test(*[str(path), str(root)][: test.__code__.co_argcount]))

        for path in saving.code_files(root := Path(root or ".").absolute()):
            is_included = holds(include_fn, path) if include_fn else path.suffix == ".py"
            if is_included and not (exclude_fn and holds(exclude_fn, path)):
                self._save(path, root, "code/")

    def watch(
        self, models: Any, criterion: Any = None, log: str | None = "gradients", log_freq: int = 1000, **_: Any
    ) -> None:
        """Log histograms of a PyTorch model's "gradients", "parameters" or "all", every `log_freq` backward passes."""
        kinds = {"gradients", "parameters"} & ({"gradients", "parameters"} if log == "all" else {log})
        for number, model in enumerate(models if isinstance(models, list | tuple) else [models]):
            if kinds and log_freq > 0 and not self.disabled:
                prefix = f"graph_{number}" if number else ""
                self._hooks += watching.watch(model, prefix, kinds, log_freq, lambda row: self.log(row, commit=False))

    def unwatch(self, models: Any = None) -> None:
        """Stop watching all models."""
        while self._hooks:
            self._hooks.pop().remove()

    def alert(self, title: str, text: str, level: Any = None, wait_duration: Any = None) -> None:
        """Print it, and log it under "alerts". No one is notified."""
        say(f"{title}: {text}")
        self.log({"alerts": Table(["title", "text", "level"], [[title, text, level or "INFO"]])}, commit=False)

    def mark_preempting(self) -> None:
        """Write all that was logged to the journal now."""
        self._recorder().flush()

    @property
    def step(self) -> int:
        """The step of the next `log`."""
        return self._step

    @property
    def dir(self) -> str:
        """A folder for the script's own files, which are saved when the run ends."""
        (folder := self._folder()).mkdir(parents=True, exist_ok=True)
        return str(folder)

    @property
    def path(self) -> str:
        return f"{self.project}/{self.id}"

    @property
    def url(self) -> str | None:
        """Of its page, if it goes to SIGNLAB_URL."""
        return redacted(url) + link("runs", self.id) if self._destination and (url := self._destination.url) else None

    def get_url(self) -> str | None:
        return self.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if error is None or isinstance(error, SystemExit):
            self.finish(error and error.code)  # type: ignore[arg-type]
        else:
            self._end("failed", "".join(traceback.format_exception(error)).strip())

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the destination, whose token must not end up in a checkpoint."""
        state = {name: getattr(self, name) for name in ("_description", "_step", "_is_relative")}
        return _attached, (self._header, self.disabled, dict(self.config)), state

    def __repr__(self) -> str:
        return f"<Run {self.name!r} of {self.project!r}, id {self.id}>"

    def _recorder(self) -> Recorder:
        """This process's. One that only inherited the run, or logs to it after its end, writes as a fork."""
        if self._pid == os.getpid() and self._writer:
            return self._writer
        known, writer = dict(self._writer.changes.summary) if self._writer else {}, Recorder()
        if self._destination and not self._writer and self._owner == os.getpid():
            writer = JournalRecorder(self._destination, self._header)
        elif self._destination:
            self._step = 0 if self._is_relative else self._step  # the server counts on from the run's end, anew
            try:
                writer = JournalRecorder(self._destination, replace(self._header, fork=True, asks=False))
            except OSError as error:
                say(f"What this process logs is lost, since {self._destination.home} cannot be written: {error}.")
        writer.changes.summary, self._writer, self._pid = known, writer, os.getpid()
        return writer

    def _position(self) -> int:
        return -1 - self._step if self._is_relative else self._step

    def _whole_step(self, given: Any) -> int | None:
        try:
            if 0 <= (step := int(given)) <= limits.LAST_STEP and step == given:
                return step
        except Exception:  # whatever an array's or a text's conversion raises
            pass
        self._recorder().problem("A step was no whole number from 0 to 2^53 - 1, so the next step was used instead.")
        return None

    def _snapshot(self, data: Any) -> dict[Any, Any]:
        """The values as they are now, in the forms that `Changes.add_row` takes."""
        row = {}
        try:
            items = list(flattened(data)) if isinstance(data, Mapping) else [("value", data)]
        except Exception as error:  # another thread changed it
            self._recorder().problem(f"A row is not kept: {error!r}")
            return {}
        for key, value in items:
            try:
                row[key] = _kept(key, value)
            except Exception as error:  # the user's objects may raise anything
                self._recorder().problem(f"'{as_name(key)}' is not kept: {error!r}")
        return row

    def _attach(self, attachments: Iterable[Attachment]) -> None:
        self._recorder().put((self._position(), time.time(), {"": tuple(attachments)}))

    def _set_config(self, changed: Mapping[str, Any]) -> None:
        self._logged_config |= (values := plain(changed))
        self._recorder().put({"config": redacted(values)})

    def _set_summary(self, key: str, value: Any) -> None:
        for name, kept in self._snapshot({key: value}).items():
            if type(kept) is tuple:
                self._attach(kept)
            else:
                kept = value if type(value) in (int, bool) and abs(value) <= limits.LAST_STEP else kept
                self._recorder().put({"summary": {name: (kept, plain(kept))}})

    def _read_summary(self) -> dict[Any, Any]:
        if self._writer and self._pid == os.getpid():
            self._writer.flush()
        return dict(self._writer.changes.summary) if self._writer else {}

    def _folder(self) -> Path:
        return (self._parent_folder or (self._destination or Destination.from_environment()).home) / "runs" / self.id

    def _save(self, pattern: Path, base: Path, prefix: str = "", must_match: bool = False) -> list[str]:
        recorder, found = self._recorder(), list(saving.matches(pattern, base))
        if must_match and not found:
            recorder.problem(f"There is no file {pattern} to save.")
        for name, path in found:
            try:
                version = operator.attrgetter("st_size", "st_mtime_ns")(path.stat())
                if self._saved.get(name := as_name(prefix + name)) != version:
                    self._attach([Attachment("file", name, recorder.keep(path), {})])
                    self._saved[name] = version
            except OSError as error:
                recorder.problem(f"'{name}' is not kept: {error.strerror}.")
        return [str(path) for _, path in found]

    def _record_provenance(self) -> None:
        recorder = self._recorder()
        recorder.put({"environment": provenance.invocation()})
        self._looking = threading.Thread(
            target=lambda: recorder.put({"environment": provenance.surroundings()}), daemon=True
        )
        self._looking.start()

    def _fail_after_all(self, error: BaseException) -> None:
        """A new writer, since the one that began last says how the run ended."""
        if self._owner == os.getpid():
            Run(self._destination, replace(self._header, asks=False, started=time.time())).__exit__(None, error, None)

    def _end(self, state: str, error: str | None) -> None:
        if self.is_finished or self._owner != os.getpid():
            return
        self.is_finished, recorder = True, self._recorder()
        self.unwatch()
        if changed := {k: v for k, v in plain(self.config).items() if self._logged_config.get(k, self) != v}:
            self._set_config(changed)  # inside a nested value
        if not self.disabled:
            for pattern, base in self._watched:
                self._save(pattern, base, must_match=True)
            self._save(self._folder(), self._folder())
        if self._looking:
            self._looking.join(10)
        for listener in self.on_finish:
            listener(state)
        recorder.put({"state": state, "error": error and plain(redacted(error)[-limits.TEXT_LENGTH :])})
        recorder.flush()
        self._pid = 0
        self._report(recorder.close())

    def _report(self, progress: Progress | None) -> None:
        if self.offline:
            say(f"The run '{self.name}' is offline. Send it with `signlab runs sync`.")
        if progress is None:
            return
        self.id = progress.id or self.id
        for problem in progress.problems:
            say(problem)
        if progress.refused:
            say(f"'{self.name}' was refused. {progress.error} It is kept here: mend that, and run `signlab runs sync`.")
        elif progress.error:
            say(f"'{self.name}' is not all delivered yet ({progress.error}). It is kept here, and sent when it can be.")


def _kept(key: str, value: Any) -> Any:
    if isinstance(value, float | int):
        return float(value)
    if isinstance(value, str) or value is None:
        return plain(value)
    if hasattr(value, "item") and all(size == 1 for size in getattr(value, "shape", [2])):
        value = value.item()
    if hasattr(type(value), "__float__") and not hasattr(value, "shape"):
        return float(value)
    if media := as_media(value):
        return tuple(itertools.chain.from_iterable(item.attachments(as_name(key)) for item in media))
    return plain(value)


def _attached(header: Header, disabled: bool, config: dict[str, Any]) -> Run:
    run = Run(None if disabled else Destination.from_environment(), replace(header, fork=True))
    dict.update(run.config, config)
    return run
