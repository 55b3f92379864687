"""A run as a row of named values, and choosing and ordering runs by them.

A key is one of `OWN`, "config.NAME" or "summary.NAME". Users may leave the prefix out.
"""

import json
import math
import operator
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from pydantic import BaseModel

from signlab.app.store.runs import RunState
from signlab.models.errors import InputError, choices

OWN = ("name", "id", "project", "state", "group", "job_type", "tags", "notes", "created", "seconds", "step")
NOT_SET = "not set"
NOT_FINITE = ("NaN", "Infinity", "-Infinity")

_QUOTED = r""""[^"]*"|'[^']*'"""
_ONE_VALUE = rf"""(?>{_QUOTED}|\[[^\]]*\]|[^\s,"'<>=!~]+)"""
_TERM = re.compile(
    rf"""(?P<key>{_QUOTED}|[^\s"'<>=!~]+)"""
    rf"""(?:\s*(?P<test><=|>=|!=|==|[<>=~])\s*(?P<values>(?:{_ONE_VALUE})(?:\s*,\s*(?:{_ONE_VALUE}))*))?(?:[\s,]+|$)"""
)
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_HELD_OUT = re.compile(r"[._/-](val|valid|validation|dev|eval|test|held)([._/-]|$)", re.IGNORECASE)
_COUNTER = re.compile(r"[._/-](epoch|step|iter|iteration|lr|rate)$", re.IGNORECASE)
_SEED = re.compile(r"(^|[._/ -])(seed|random_state)$", re.IGNORECASE)


class RunRecord(BaseModel):
    """In `config` and `summary`, a number that is not finite is the text "NaN", "Infinity" or "-Infinity"."""

    id: str
    project: str
    name: str
    state: RunState
    group: str | None = None
    job_type: str | None = None
    tags: list[str] = []
    notes: str = ""
    created: float
    updated: float
    step: int | None = None
    revision: int = 0  # goes up with every change
    config: dict[str, Any] = {}
    summary: dict[str, Any] = {}
    step_metrics: dict[str, str] = {}  # a metric or a glob -> the metric on its x axis

    @property
    def seconds(self) -> float:
        return self.updated - self.created

    @cached_property
    def values(self) -> dict[str, Any]:
        """By key, without those that are not set."""
        every = {key: getattr(self, key) for key in OWN} | flat(self.config, "config.")
        return {key: value for key, value in (every | flat(self.summary, "summary.")).items() if value is not None}


def short(key: str) -> str:
    return key.partition(".")[2] or key


def label(value: Any) -> str:
    """A value in full. 1 and 1.0 have one label."""
    if value is None:
        return NOT_SET
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def brief(value: Any, width: int = 40) -> str:
    """A value for a table's cell or an axis."""
    text = f"{value:.4g}" if isinstance(value, float) and not 1e4 <= abs(value) < 1e9 else label(_rounded(value))
    return text if len(text) <= width else text[: width - 1] + "…"


def number(value: Any) -> float | None:
    """None if the value is no number. NaN and infinity are numbers."""
    if value in NOT_FINITE or (isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 2**1023):
        return float(value)
    return None


def keys_of(runs: Iterable[RunRecord], part: str = "") -> list[str]:
    """Those under "config." or "summary." that any of the runs has, the commonest first."""
    counts = Counter(key for run in runs for key in run.values if key.startswith(part))
    return [key for key, _ in counts.most_common()]


def differing(runs: Sequence[RunRecord]) -> list[str]:
    """The config keys that do not have one value in all the runs."""
    return [
        key
        for key in keys_of(runs, "config.")
        if any(run.values.get(key) != runs[0].values.get(key) for run in runs[1:])
    ]


def measures(runs: Sequence[RunRecord]) -> list[str]:
    """The summary keys that hold a number: results on held-out data first, and counters such as the epoch last."""
    keys = [key for key in keys_of(runs, "summary.") if any(number(run.values.get(key)) is not None for run in runs)]
    return sorted(keys, key=lambda key: (bool(_COUNTER.search(key)), not _HELD_OUT.search(key)))


def is_seed(key: str) -> bool:
    return key.startswith("config.") and bool(_SEED.search(key))


def resolve(given: str, runs: Sequence[RunRecord], field: str, first: str = "") -> str:
    """The key that a user means. Without a prefix it is a run's own, then a config key, then a summary key."""
    known = {*OWN, *keys_of(runs)}
    wanted = [first + given, {"tag": "tags"}.get(given, given), f"config.{given}", f"summary.{given}"]
    folded = {key.casefold(): key for key in sorted(known)}
    found = [key for key in wanted if key in known] or [folded[k] for key in wanted if (k := key.casefold()) in folded]
    if not found:
        raise InputError(f"{field}: no run has '{given}'. {choices(short(given), set(map(short, known)))}")
    return found[0]


def grouped(runs: Iterable[RunRecord], key: str) -> dict[str, list[RunRecord]]:
    """By the label of their value, in the order of values."""
    groups = defaultdict(list)
    for run in sorted(runs, key=lambda run: rank(run.values.get(key))):
        groups[label(run.values.get(key))].append(run)
    return dict(groups)


def rank(value: Any) -> tuple[int, Any]:
    """Numbers, then text, then NaN, then what is not set."""
    if (figure := number(value)) is not None:
        return (2, 0) if math.isnan(figure) else (0, figure)
    if value is None:
        return 3, 0
    return 1, [int(part[:30]) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", label(value).casefold()))]


def ordered(runs: Sequence[RunRecord], sort: str, known: Sequence[RunRecord]) -> list[RunRecord]:
    """By a key, falling if "-" is before it. NaN and what is not set come last either way."""
    key = resolve(sort.removeprefix("-"), known, "sort")
    by_value = sorted(runs, key=lambda run: rank(run.values.get(key)), reverse=sort.startswith("-"))
    return sorted(by_value, key=lambda run: rank(run.values.get(key))[0])


def matching(runs: Sequence[RunRecord], text: str) -> list[RunRecord]:
    """The runs that meet every term, such as `model=gru,lstm rate<0.01 tag!=old`. A bare word is part of a name."""
    kept, rest = list(runs), text.strip()
    while rest:
        if not (term := _TERM.match(rest)) or term.group().strip().lower() == "or":
            raise InputError(
                f"filter: cannot read '{rest[:40]}'. Write terms such as model=gru,lstm rate<0.01 name~base, "
                "with quotes around text that has spaces."
            )
        rest, key = rest[term.end() :], _unquoted(term["key"])
        if term["test"]:
            wanted = [_unquoted(value) for value in re.findall(_ONE_VALUE, term["values"])]
            key, test = resolve(key, runs, "filter"), _test(term["test"], wanted)
            kept = [run for run in kept if test(run.values.get(key))]
        elif term["key"].lower() != "and":
            kept = [
                run
                for run in kept
                if any(key.casefold() in own.casefold() for own in (run.name, run.id, run.notes, *run.tags))
            ]
    return kept


def is_value(value: Any, typed: str) -> bool:
    """Whether a user who types this means the value: 1e-3 is 0.001, and letter case does not count."""
    if (figure := number(value)) is not None and (other := _typed_number(typed)) is not None:
        return figure == other or (math.isnan(figure) and math.isnan(other))
    if value is None:
        return typed.casefold() in (NOT_SET, "none", "null")
    if isinstance(value, list):
        return "".join(label(value).split()) == "".join(typed.split())
    return label(value).casefold() == typed.casefold()


def _test(test: str, wanted: list[str]) -> Callable[[Any], bool]:
    if test == "~":
        return lambda value: value is not None and any(part.casefold() in label(value).casefold() for part in wanted)
    if test in _ORDERINGS:
        if len(wanted) > 1 or (bound := _typed_number(wanted[0])) is None:
            raise InputError(f"filter: {test} needs one number with a decimal point, not '{','.join(wanted)}'.")
        return lambda value: (figure := number(value)) is not None and _ORDERINGS[test](figure, bound)

    def equal(value: Any) -> bool:
        own = [value, *value] if isinstance(value, list) else [value]
        return any(is_value(item, typed) for item in own for typed in wanted)

    return (lambda value: not equal(value)) if test == "!=" else equal


def _typed_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _unquoted(text: str) -> str:
    return text[1:-1] if text[0] in "\"'" else text


def _rounded(value: Any) -> Any:
    return round(value) if isinstance(value, float) else value


def flat(nested: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """Nested keys joined by dots."""
    found: dict[str, Any] = {}
    for key, value in nested.items():
        if isinstance(value, dict) and value:
            found |= flat(value, f"{prefix}{key}.")
        else:
            found[prefix + key] = value
    return found
