"""Counting the looks at a comparison: each time that it is run at another size, after its results could be seen.

Equal work is done once, so a study with more seeds holds the very donors and cells of the smaller one. Submitting it is
as much a look as adding donors is. See docs/statistics.md.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from signlab.app.store.tables import Cell, Need, Study, StudyJob
from signlab.models.transfer.planning.plan import Plan, Series
from signlab.models.transfer.report.text import level


@dataclass(frozen=True)
class _Earlier:
    plan: Plan
    replaced: bool  # by the plan whose looks are counted
    cancelled: bool


def count_looks(db: Session, plan: Plan, study: str | None = None) -> dict[str, int]:
    """By arm, which look this plan is, if not the first. `study` is the one whose plan it is about to replace."""
    donors = {donor.id for donor in plan.donors if donor.arm != plan.arms[0]}
    related = select(StudyJob.study).join(Need, Need.job == StudyJob.job).where(Need.needs.in_(donors))
    earlier = [
        _Earlier(other, row.id == study, row.cancelled)
        for row in db.scalars(select(Study).where(Study.id.in_(related), Study.kind == "transfer"))
        if _episodes(other := Plan.model_validate(row.plan), 0) == _episodes(plan, 0)  # the same targets and k
    ]
    return {arm: look for arm in plan.arms[1:] if (look := _look(db, plan, arm, earlier)) > 1}


def costs(looks: dict[str, int]) -> list[str]:
    """What to tell the user before queueing a study with these looks."""
    return [
        f"{arm} has been compared with this baseline on these targets before, with other numbers of seeds. So this is "
        f"look {look}, and gets a {level(look)} interval in place of a 95% one."
        for arm, look in looks.items()
    ]


def _look(db: Session, plan: Plan, arm: str, earlier: list[_Earlier]) -> int:
    sides = _sides(plan, arm)
    first, last = (_finished(db, sides, _episodes(plan, seed)) for seed in (0, max(e.eval_seed for e in plan.episodes)))
    seen = all(len({one.donor for one in side if one.id in first}) > 1 for side in sides)
    repeated, following = [], []
    for other in earlier:
        for number, same_size in _looks_of(other.plan, plan, sides):
            if same_size and not other.cancelled:
                repeated.append(number)
            elif seen or not (other.cancelled or other.replaced):  # it has shown its results, or it will
                following.append(number if same_size else number + 1)
    if repeated or following:
        return max(repeated or following)
    # No study tells of it, as after a deletion. If results exist and this plan adds to them, they were a look.
    return 2 if seen and any(one.id not in last for side in sides for one in side if _was_run(one, side, first)) else 1


def _looks_of(other: Plan, plan: Plan, sides: list[list[Series]]) -> Iterator[tuple[int, bool]]:
    """For each time that `other` judges these two sides, either way round: its look, and whether at `plan`'s size."""
    for arm in other.arms[1:]:
        for theirs in (_sides(other, arm), _sides(other, arm)[::-1]):
            pairs = list(zip(sides, theirs, strict=True))
            if all({s.id for s in a} & {s.id for s in b} and len({s.donor for s in b}) > 1 for a, b in pairs):
                same_donors = all({s.donor for s in a} == {s.donor for s in b} for a, b in pairs)
                yield other.looks.get(arm, 1), same_donors and _episodes(other) == _episodes(plan)


def _sides(plan: Plan, arm: str) -> list[list[Series]]:
    return [[s for s in plan.series if s.arm == name and not s.floor and s.size == 1] for name in (arm, plan.arms[0])]


def _episodes(plan: Plan, seed: int | None = None) -> set[str]:
    return {e.id for e in plan.episodes if e.subset == "all" and seed in (None, e.eval_seed)}


def _finished(db: Session, sides: list[list[Series]], episodes: set[str]) -> set[str]:
    """The series that have a cell for each of these episodes."""
    series = {one.id for side in sides for one in side}
    cells = select(Cell.series).where(Cell.series.in_(series), Cell.episode.in_(episodes))
    return set(db.scalars(cells.group_by(Cell.series).having(func.count() == len(episodes))))


def _was_run(one: Series, side: list[Series], finished: set[str]) -> bool:
    """Whether its method has results. Adding a method makes no comparison larger."""
    return any(other.method == one.method and other.id in finished for other in side)
