"""A study's results so far, as tables of donors by episodes."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, TypeVar

import numpy as np

from signlab.models.jobs import JobResult
from signlab.models.transfer.planning.plan import EpisodePlan, Plan, Series, Subset
from signlab.models.transfer.report.records import CellRecord

CellKey = tuple[str, str]  # series and episode
Result = TypeVar("Result", bound=JobResult)


@dataclass(frozen=True)
class Paired:
    """Two arms on the same episodes, with no cell missing."""

    arm: np.ndarray
    baseline: np.ndarray
    clusters: np.ndarray
    arm_series: list[Series]
    baseline_series: list[Series]
    episodes: list[EpisodePlan]


@dataclass
class Results:
    plan: Plan
    accuracy: Mapping[CellKey, float]
    tallies: Mapping[CellKey, dict[str, Any]] = field(default_factory=dict)
    jobs: Mapping[str, JobResult] = field(default_factory=dict)  # the results of those that are done

    @cached_property
    def shots(self) -> list[int]:
        return sorted({episode.shots for episode in self.plan.episodes})

    @cached_property
    def _grid(self) -> dict[str, np.ndarray]:
        episodes = self.plan.episodes
        return {s.id: np.array([self.accuracy.get((s.id, e.id), np.nan) for e in episodes]) for s in self.plan.series}

    @cached_property
    def _facts(self) -> dict[str, np.ndarray]:
        names = ("target", "shots", "eval_seed", "subset")
        return {name: np.array([getattr(episode, name) for episode in self.plan.episodes]) for name in names}

    def done(self, jobs: Iterable[str | None], record: type[Result]) -> list[Result]:
        """The results of those of these jobs that are done."""
        return [result for job in jobs if job and isinstance(result := self.jobs.get(job), record)]

    def scopes(self) -> Iterator[tuple[str | None, int | None]]:
        """Each target and k, and the means over either and both."""
        return product([None, *(target.name for target in self.plan.targets)], [None, *self.shots])

    def columns(
        self, targets: str | Collection[str] | None, shots: int | None = None, subset: Subset = "all"
    ) -> np.ndarray:
        """The indices of these episodes in the plan."""
        chosen = self._facts["subset"] == subset
        if targets is not None:
            chosen &= np.isin(self._facts["target"], [targets] if isinstance(targets, str) else list(targets))
        return np.flatnonzero(chosen if shots is None else chosen & (self._facts["shots"] == shots))

    def series(self, arm: str, method: str, size: float = 1.0) -> list[Series]:
        return [s for s in self.plan.series if (s.arm, s.method, s.size) == (arm, method, size)]

    def complete(self, groups: list[list[Series]], columns: np.ndarray) -> tuple[list[list[Series]], np.ndarray]:
        """The most cells that form a full table: leaving out either the donors or the episodes that have holes.

        Episodes are left out only if every target and k keeps some, so that a mean keeps its meaning.
        """
        has = {s.id: ~np.isnan(self._grid[s.id][columns]) for group in groups for s in group}
        whole = [[s for s in group if has[s.id].all()] for group in groups]
        started = [[s for s in group if has[s.id].any()] for group in groups]
        if whole == started or not all(started):
            return whole, columns
        shared = columns[np.all([has[s.id] for group in started for s in group], axis=0)]
        strata = [set(zip(self._facts["target"][c], self._facts["shots"][c], strict=True)) for c in (shared, columns)]
        more = sum(map(len, started)) * len(shared) > sum(map(len, whole)) * len(columns) or not all(whole)
        return (started, shared) if strata[0] == strata[1] and more else (whole, columns)

    def table(self, series: list[Series], columns: np.ndarray) -> np.ndarray:
        return np.array([self._grid[s.id][columns] for s in series])

    def paired(self, arm: str, method: str, columns: np.ndarray, size: float = 1.0) -> Paired | None:
        """None until both the arm and the baseline have a donor with these episodes."""
        groups = [self.series(name, method, size) for name in (arm, self.plan.arms[0])]
        (ours, theirs), columns = self.complete(groups, columns)
        if not (ours and theirs and len(columns)):
            return None
        episodes = [self.plan.episodes[column] for column in columns]
        clusters = np.unique([f"{e.eval_seed} {e.target}" for e in episodes], return_inverse=True)[1]
        return Paired(self.table(ours, columns), self.table(theirs, columns), clusters, ours, theirs, episodes)

    def cells(self) -> Iterator[tuple[Series, CellRecord]]:
        disjoint = {target.name: target.signer_disjoint for target in self.plan.targets}
        episodes: list[tuple[EpisodePlan, dict[str, Any]]] = [
            (e, e.model_dump(exclude={"id"}) | {"signer_disjoint": disjoint[e.target]}) for e in self.plan.episodes
        ]
        for series in self.plan.series:
            own = series.model_dump(include={"arm", "donor_seed", "method", "size"})
            for episode, fields in episodes:
                if series.meets(episode) and (accuracy := self.accuracy.get((series.id, episode.id))) is not None:
                    yield series, CellRecord(id=f"{series.id}-{episode.id}", accuracy=accuracy, **own, **fields)
