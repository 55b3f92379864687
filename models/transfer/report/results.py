"""A study's results so far, as tables of donors by episodes."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, TypeVar

import numpy as np

from signlab.models.jobs import JobResult
from signlab.models.stats.sampling import Sampling
from signlab.models.transfer.planning.plan import EpisodePlan, Plan, Series, Subset
from signlab.models.transfer.report.records import CellRecord

CellKey = tuple[str, str]  # series and episode
Result = TypeVar("Result", bound=JobResult)


@dataclass(frozen=True)
class Pair:
    """An arm and the baseline on the same episodes, with no cell missing."""

    arm: np.ndarray  # (donors, episodes)
    baseline: np.ndarray
    sampling: Sampling  # of the episodes
    paired: bool  # both tables have the same donors, row for row
    arm_series: list[Series]
    baseline_series: list[Series]
    episodes: list[EpisodePlan]


@dataclass
class Results:
    """A plan, and those of its cells and job results that exist."""

    plan: Plan
    accuracy: Mapping[CellKey, float]
    tallies: Mapping[CellKey, dict[str, Any]] = field(default_factory=dict)
    jobs: Mapping[str, JobResult] = field(default_factory=dict)  # the results of those that are done
    stopped: bool = False  # the study was cancelled
    _samplings: dict[bytes, Sampling] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def shots(self) -> list[int]:
        """The study's values of k, in order."""
        return sorted({episode.shots for episode in self.plan.episodes})

    @cached_property
    def _grid(self) -> dict[str, np.ndarray]:
        episodes = self.plan.episodes
        return {s.id: np.array([self.accuracy.get((s.id, e.id), np.nan) for e in episodes]) for s in self.plan.series}

    @cached_property
    def _facts(self) -> dict[str, np.ndarray]:
        names = ("target", "shots", "eval_seed", "subset")
        facts = {name: np.array([getattr(episode, name) for episode in self.plan.episodes]) for name in names}
        splits: dict[tuple[object, ...], int] = {}  # by test signers; all k of a seed are one draw, so the first counts
        draws: dict[tuple[object, ...], int] = {}
        for e in self.plan.episodes:
            split = splits.setdefault(tuple(sorted(e.test_signers)), len(splits))
            draws.setdefault((e.target, e.eval_seed, e.subset), split)
        return facts | {"split": np.array([draws[e.target, e.eval_seed, e.subset] for e in self.plan.episodes])}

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
        """One for each of the arm's donors of this size."""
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
        """Accuracies of shape (series, columns), NaN where a cell is missing."""
        return np.array([self._grid[s.id][columns] for s in series])

    def sampling(self, columns: np.ndarray) -> Sampling:
        """How these episodes were drawn. Each target weighs the same, as does each k within it, whatever its seeds."""
        if (key := columns.tobytes()) not in self._samplings:
            target = np.unique(self._facts["target"][columns], return_inverse=True)[1]
            scope = np.unique(self._facts["shots"][columns], return_inverse=True)[1] * len(columns) + target
            _, scope, seeds = np.unique(scope, return_inverse=True, return_counts=True)
            weight = 1 / seeds[scope]
            weight /= np.bincount(target, weight)[target] * (target.max() + 1)
            seed, split = self._facts["eval_seed"][columns], self._facts["split"][columns]
            self._samplings[key] = Sampling(weight, seed, target, split)
        return self._samplings[key]

    def look(self, arm: str) -> int:
        """Which look at the arm's comparison this is. Cancelling it part-way chooses its size, which is one more."""
        look = self.plan.looks.get(arm, 1)
        if not self.stopped:
            return look
        series = [one for one in self.plan.series if one.arm in (arm, self.plan.arms[0]) and one.size == 1]
        return look + 1 if np.isnan(self.table(series, self.columns(None))).any() else look

    def pair(self, arm: str, method: str, columns: np.ndarray, size: float = 1.0) -> Pair | None:
        """None until both the arm and the baseline have a donor with these episodes."""
        groups = [self.series(name, method, size) for name in (arm, self.plan.arms[0])]
        (ours, theirs), columns = self.complete(groups, columns)
        if not (ours and theirs and len(columns)):
            return None
        our_donors, their_donors = ({one.donor: one for one in group} for group in (ours, theirs))
        if shared := shared_donors(our_donors, their_donors):
            ours, theirs = [our_donors[donor] for donor in shared], [their_donors[donor] for donor in shared]
        tables = self.table(ours, columns), self.table(theirs, columns)
        episodes = [self.plan.episodes[column] for column in columns]
        return Pair(*tables, self.sampling(columns), bool(shared), ours, theirs, episodes)

    def cells(self) -> Iterator[tuple[Series, CellRecord]]:
        """Every cell that exists, floors and audit included, with its series."""
        disjoint = {target.name: target.signer_disjoint for target in self.plan.targets}
        episodes: list[tuple[EpisodePlan, dict[str, Any]]] = [
            (e, e.model_dump(exclude={"id"}) | {"signer_disjoint": disjoint[e.target]}) for e in self.plan.episodes
        ]
        for series in self.plan.series:
            own = series.model_dump(include={"arm", "donor_seed", "method", "size"})
            for episode, fields in episodes:
                if series.meets(episode) and (accuracy := self.accuracy.get((series.id, episode.id))) is not None:
                    yield series, CellRecord(id=f"{series.id}-{episode.id}", accuracy=accuracy, **own, **fields)


def shared_donors(ours: Collection[str | None], theirs: Collection[str | None]) -> list[str]:
    """The donors on which two arms are compared in pairs: those of both, if they are most of the smaller arm's."""
    shared = [donor for donor in ours if donor and donor in theirs]
    return shared if 2 * len(shared) > min(len(ours), len(theirs)) else []
