"""What a writer sends to a run, and what it hears back."""

import base64
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from signlab.app.runs import limits
from signlab.app.runs.values import plain
from signlab.app.store.runs import FileKind, RunState
from signlab.models.fields import Name, Strict

Text = Annotated[str, Field(max_length=limits.TEXT_LENGTH), AfterValidator(plain)]
Tags = Annotated[list[Name], Field(max_length=limits.TAGS)]
Json = Annotated[dict[str, Any], AfterValidator(plain)]
Time = Annotated[float, Field(ge=0, le=10**11, allow_inf_nan=False)]  # seconds since 1970
Step = Annotated[int, Field(ge=-limits.LAST_STEP, le=limits.LAST_STEP)]


def _rows(points: str | list[tuple[int, float, float]]) -> np.ndarray:
    packed = isinstance(points, str)
    rows = np.frombuffer(base64.b64decode(str(points), validate=True), "<f8") if packed else np.array(points, float)
    steps, times, _ = (rows := rows.reshape(-1, 3)).T
    if not ((abs(steps) <= limits.LAST_STEP) & (steps == steps.round()) & np.isfinite(times)).all():
        raise ValueError("steps must be whole numbers below 2^53, and times finite")
    return rows


class LoggedFile(Strict):
    kind: FileKind
    name: Name
    step: Step = 0
    file: str | None = Field(None, pattern="^[0-9a-f]{64}$")  # as `POST runs/files` answered
    details: Json = {}


class Batch(Strict):
    """What changed. A step of -1 is the run's next step when the writer began, -2 the one after, and so on."""

    model_config = ConfigDict(allow_inf_nan=True)
    time: Time
    # Rows of step, time and value: as lists, or as little-endian float64 in base64.
    points: dict[Name, Annotated[str | list[tuple[Step, float, float]], AfterValidator(_rows)]] = Field(
        {}, max_length=limits.METRICS
    )
    aggregates: dict[Name, list[Annotated[str, Field(pattern="^(min|max|mean)$")]]] = {}  # of `points`, to summarise
    files: list[LoggedFile] = []
    name: Name | None = None
    group: Name | None = None
    job_type: Name | None = None
    notes: Text | None = None
    tags: Tags | None = None
    config: Json = {}
    summary: Json = {}  # null removes a key
    step_metrics: dict[Name, Name] = {}
    environment: Json = {}
    problems: list[Text] = []
    state: RunState | None = None
    error: Text | None = None


class Delivery(Strict):
    """A writer's batches from number `first` on. Those that the run has already are passed over."""

    project: Name
    name: Name  # for a new run
    writer: Name
    started: Time
    fork: bool = False  # it has no say in the run's state
    first: int = Field(0, ge=0, le=2**53)
    batches: list[Batch] = []
    last: bool = False  # the writer is gone: if it did not say how it ended, it crashed


class Receipt(BaseModel):
    id: str  # another than was asked for, if that one is another project's or another token's
    received: int  # the number of the batch to send next
    next_step: int | None = None  # none if there is no such run yet
    problems: list[str] = []
    earlier: dict[str, Any] = {}  # a run's name, config and so on, for the owner's new writer to resume from


class RunEdit(Strict):
    name: Name | None = None
    group: Name | None = None
    notes: Text | None = None
    tags: Tags | None = None
