"""Gathering a run's calls into batches, within the limits."""

import base64
import time
from array import array
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import Any

from signlab.app.runs import limits
from signlab.app.runs.media import Attachment, Table
from signlab.app.runs.redaction import redacted
from signlab.app.runs.values import as_name, plain

_BATCH_NUMBERS = 3 * 20_000  # 640 kB, which a proxy's usual limit of 1 MB lets through
_BATCH_FILES = 40


class Changes:
    """What was logged since the last `batches`. Only one thread at a time may use it."""

    def __init__(self, keep: Callable[[bytes], str], on_problem: Callable[[str], None]) -> None:
        """`keep` writes an attachment's bytes to the journal, and returns their name there."""
        self.summary: dict[Any, Any] = {}  # as the script reads it
        self._keep, self._on_problem = keep, on_problem
        self._names: dict[Any, str] = {}  # of the metrics, by their keys
        self._aggregates: dict[str, list[str]] = {}  # by metric or glob
        self._points: dict[Any, array] = {}  # rows of step, time and value
        self._texts: dict[str, list[tuple[int, Any]]] = {}
        self._last_texts: dict[str, Any] = {}
        self._files: list[tuple[int, Attachment]] = []
        self._fields: dict[str, Any] = {}
        self._set: dict[Any, Any] = {}  # in the summary, since that key's last point

    def add_row(self, step: int, moment: float, row: dict[Any, Any]) -> None:
        """Its values are floats, lists of attachments in a tuple, or plain JSON."""
        for key, value in row.items():
            if type(value) is float:
                if (rows := self._points.get(key)) is None:
                    rows = self._points[key] = array("d")
                rows.extend((step, moment, value))
                self.summary[key] = value
                if self._set:
                    self._set.pop(key, None)
            elif type(value) is tuple:
                self._files += [(step, attachment) for attachment in value]
            elif self._last_texts.get(name := as_name(key), self) != value or self.summary.get(key) != value:
                self._last_texts[name] = self.summary[key] = self._set[key] = value
                self._texts.setdefault(name, []).append((step, value))

    def add_fields(self, fields: dict[str, Any]) -> None:
        """Those of a `Batch`. The values of `summary` are pairs: as the script gave them, and as plain JSON."""
        for field, value in fields.items():
            if field == "summary":
                self.summary.update({key: given for key, (given, _) in value.items()})
                self._set.update({key: sent for key, (_, sent) in value.items()})
            elif field == "aggregates":
                self._aggregates |= value
            elif field in limits.JSON_BYTES:
                self._fields.setdefault(field, {}).update(value)
            elif field == "problems":
                self._fields[field] = list(dict.fromkeys([*self._fields.get(field, []), *value]))[: limits.PROBLEMS]
            else:
                self._fields[field] = value

    def batches(self) -> Iterator[dict[str, Any]]:
        """The fields come last, since a summary that was set outranks the points before it."""
        for name, rows in self._texts.items():  # a step that counts from the run's end is negative
            table = Table(["step", name], redacted([[max(step, ~step), value] for step, value in rows], name))
            self._files += [(rows[-1][0], attachment) for attachment in table.attachments(name)]
        self._texts.clear()
        last = self._take_fields()
        parts = [*self._take_points(), *self._take_files()]
        if parts and last:
            last |= parts.pop()
        return ({"time": time.time(), **part} for part in [*parts, last] if part)

    def discard(self) -> None:
        for gathered in (self._points, self._texts, self._files, self._fields, self._set):
            gathered.clear()

    def _take_fields(self) -> dict[str, Any]:
        fields, self._fields, problems = self._fields, {}, list[str]()
        if self._set:
            fields["summary"], self._set = redacted({as_name(key): value for key, value in self._set.items()}), {}
        for field in fields.keys() & limits.JSON_BYTES:
            fields[field] = limits.merged(field, {}, fields[field], problems)
        for problem in problems:
            self._on_problem(plain(problem))
        return fields

    def _take_points(self) -> Iterator[dict[str, Any]]:
        points, self._points = self._points, {}
        part, size = dict[str, str](), 0
        for key, rows in points.items():
            if key not in self._names and len(self._names) >= limits.METRICS:
                self._on_problem(limits.TOO_MANY_METRICS)
                continue
            name = self._names.get(key) or self._names.setdefault(key, as_name(key))
            for start in range(0, len(rows), _BATCH_NUMBERS):
                piece = rows[start : start + _BATCH_NUMBERS]
                if size + len(piece) > _BATCH_NUMBERS or name in part:
                    yield self._with_aggregates(part)
                    part, size = {}, 0
                part[name], size = base64.b64encode(piece).decode(), size + len(piece)
        if part:
            yield self._with_aggregates(part)

    def _with_aggregates(self, points: dict[str, str]) -> dict[str, Any]:
        wanted = {
            name: kinds
            for glob, kinds in self._aggregates.items()
            for name in points
            if name == glob or fnmatchcase(name, glob)
        }
        return {"points": points, "aggregates": wanted}

    def _take_files(self) -> Iterator[dict[str, Any]]:
        files, self._files, rows = self._files, [], []
        for step, (kind, name, content, details) in files:
            try:
                file = self._keep(content) if isinstance(content, bytes) else content
                rows.append({"kind": kind, "name": name, "step": step, "file": file, "details": details})
            except OSError as error:
                self._on_problem(f"'{name}' is not kept: {error.strerror}.")
        for start in range(0, len(rows), _BATCH_FILES):
            yield {"files": rows[start : start + _BATCH_FILES]}
