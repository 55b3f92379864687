"""A run's points, packed in chunks of little-endian numbers, so that NaN and infinity mean the same in any database."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import BigInteger, bindparam, delete, func, insert, null, select, tuple_
from sqlalchemy.orm import Mapped, Session, mapped_column

from signlab.app.store.runs import run_key
from signlab.app.store.tables import Base

_FULL = 2**15  # points, from which a chunk is never written again


class Points(NamedTuple):
    steps: np.ndarray  # int64
    values: np.ndarray  # float64
    times: np.ndarray  # seconds since 1970; empty unless asked for


class Chunk(Base):
    __tablename__ = "run_chunks"
    run: Mapped[str] = run_key()
    name: Mapped[str] = mapped_column(primary_key=True)
    start: Mapped[int] = mapped_column(BigInteger, primary_key=True)  # how many points of the series came before
    size: Mapped[int] = mapped_column(BigInteger)
    first_step: Mapped[int] = mapped_column(BigInteger)
    stride: Mapped[int] = mapped_column(BigInteger)
    steps: Mapped[bytes | None]  # none where they are evenly spaced, by `stride`
    values: Mapped[bytes]
    times: Mapped[bytes]


_PACKED = (Chunk.run, Chunk.name, Chunk.start, Chunk.size, Chunk.first_step, Chunk.stride, Chunk.steps, Chunk.values)


def append(db: Session, run: str, series: Mapping[str, Points]) -> None:
    """Add points to each named series.

    A new chunk takes in those before it that are less than twice its size. So a series has few chunks however it
    arrived, and a point is rewritten only a logarithmic number of times.
    """
    if not (series := {name: points for name, points in series.items() if len(points.steps)}):
        return
    stored = defaultdict(list)
    places = select(Chunk.name, Chunk.start, Chunk.size).where(Chunk.run == run, Chunk.name.in_(series))
    for name, start, size in db.execute(places.order_by(Chunk.start)):
        stored[name].append((start, size))
    starts, taken = {}, []
    for name, points in series.items():
        earlier, size = stored[name], len(points.steps)
        while earlier and earlier[-1][1] < min(2 * size, _FULL):
            start, more = earlier.pop()
            taken.append((name, start))
            size += more
        starts[name] = sum(earlier[-1]) if earlier else 0
    parts = defaultdict(list)
    for first in range(0, len(taken), 500):  # Postgres nests a list of pairs, and runs out of stack
        which = Chunk.run == run, tuple_(Chunk.name, Chunk.start).in_(taken[first : first + 500])
        for row in db.execute(select(*_PACKED, Chunk.times).where(*which)):
            parts[row.name].append(row)
    if taken:
        gone = delete(Chunk).where(Chunk.run == run, Chunk.name == bindparam("of"), Chunk.start >= bindparam("since"))
        db.connection().execute(gone, [{"of": name, "since": starts[name]} for name in parts])
    rows = [
        {"run": run, "name": name, "start": starts[name], **_packed(_joined([*_unpacked(parts[name]), points]))}
        for name, points in series.items()
    ]
    db.connection().execute(insert(Chunk), rows)


def read(
    db: Session, runs: Collection[str], names: Collection[str] | None = None, times: bool = False
) -> dict[tuple[str, str], Points]:
    """Every point of these runs' series, by run and name, in the order of steps and then of arrival."""
    query = select(*_PACKED, Chunk.times if times else null().label("times")).where(Chunk.run.in_(runs))
    chunks = defaultdict(list)
    for row in db.execute(query if names is None else query.where(Chunk.name.in_(names))):
        chunks[row.run, row.name].append(row)
    return {key: _by_step(_joined(_unpacked(rows))) for key, rows in chunks.items()}


def sizes(db: Session, runs: Collection[str]) -> dict[tuple[str, str], int]:
    """How many points each series of these runs has, by run and name."""
    query = select(Chunk.run, Chunk.name, func.sum(Chunk.size)).where(Chunk.run.in_(runs))
    return {(run, name): int(size) for run, name, size in db.execute(query.group_by(Chunk.run, Chunk.name))}


def _packed(points: Points) -> dict[str, Any]:
    strides = np.diff(points.steps)
    stride = int(strides[0]) if len(strides) else 1
    return {
        "size": len(points.steps),
        "first_step": int(points.steps[0]),
        "stride": stride,
        "steps": None if (strides == stride).all() else points.steps.astype("<i8").tobytes(),
        "values": points.values.astype("<f8").tobytes(),
        "times": points.times.astype("<f8").tobytes(),
    }


def _unpacked(rows: Sequence[Any]) -> list[Points]:
    return [
        Points(
            np.frombuffer(row.steps, "<i8") if row.steps else row.first_step + row.stride * np.arange(row.size),
            np.frombuffer(row.values, "<f8"),
            np.frombuffer(row.times or b"", "<f8"),
        )
        for row in sorted(rows, key=lambda row: row.start)
    ]


def _joined(parts: Sequence[Points]) -> Points:
    return parts[0] if len(parts) == 1 else Points(*map(np.concatenate, zip(*parts, strict=True)))


def _by_step(points: Points) -> Points:
    if (points.steps[1:] >= points.steps[:-1]).all():
        return points
    order = np.argsort(points.steps, kind="stable")
    return Points(*(column[order] if len(column) else column for column in points))
