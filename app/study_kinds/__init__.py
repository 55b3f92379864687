"""Kinds of study. Each module here has the `KIND` of one."""

import importlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from signlab.app.charts.records import Chart
from signlab.app.errors import ConflictError
from signlab.app.operations import studies
from signlab.app.store import Store
from signlab.models.reports import StudyReport, Table

R = TypeVar("R", bound=StudyReport)

_MODULES = {"transfer": "transfer", "imported": "transfer", "topics": "topics"}


@dataclass(frozen=True)
class FinePrint:
    """What must stay with a study's figures when they are exported."""

    stamp: str  # in the corner of each figure
    remark: str  # after each caption
    sources: Sequence[str] = ()  # sentences that identify the data


@dataclass(frozen=True)
class StudyKind(Generic[R]):
    """All that routes, commands, the export, tokens and the page's frame know of a kind of study."""

    section: str  # a study's page is /SECTION/ID
    Report: type[R]
    report: Callable[[Store, str], R]  # also while the study runs
    brief: Callable[[R], Sequence[Table | str]]  # for the terminal
    tables: Callable[[R], list[Table]]
    charts: Callable[[Store, R], Iterable[Chart]]
    methods: Callable[[Store, R], str]
    fine_print: Callable[[R], FinePrint]
    files: Callable[[Store, R], Mapping[str, Iterable[str]]]  # further ones for the export, each in pieces
    mark: str = ""  # what its badge calls data that are made up, if not the study's `synthetic_mark`


def kind_named(name: str) -> StudyKind[Any]:
    if name not in _MODULES:
        raise ConflictError(f"This signlab cannot read a study of the kind '{name}'. A newer one stored it: upgrade.")
    return importlib.import_module(f"{__name__}.{_MODULES[name]}").KIND


def kind_of(store: Store, study: str) -> StudyKind[Any]:
    with store.read() as db:
        return kind_named(studies.find(db, study).kind)


def mark_of(study: studies.StudyRecord) -> str:
    """The badge of a study that has made-up data."""
    return kind_named(study.kind).mark or study.synthetic_mark
