"""What the reports of all kinds of study have in common."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel


class Failure(BaseModel):
    """A job of the study that failed, and its cause."""

    job: str
    title: str
    error: str


class StudyReport(BaseModel):
    """What a study has found so far."""

    id: str
    name: str
    state: str
    answer: str  # in a few sentences
    notes: list[str]
    warnings: list[str]
    failures: list[Failure]


@dataclass(frozen=True)
class Table:
    """Figures as text, which the terminal, the page, LaTeX and the HTML export all show."""

    name: str  # of its file
    title: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    labels: int  # this many columns, from the left, name the row; the others hold figures
    sources: list[dict[str, Any]] = field(default_factory=list)  # for each row, the fields of the cells behind it
