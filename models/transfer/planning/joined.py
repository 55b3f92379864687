"""Arms whose cells a user's own runs made, on the episodes of a study.

They are kept apart in `Plan.joined`, so that planning never meets an arm that it cannot train. A report reads
`with_joined(plan)`.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from signlab.models.cache_keys import key_of
from signlab.models.corpus.tables import Row
from signlab.models.errors import InputError, choices, listing
from signlab.models.stats.comparison import MAX_DONORS
from signlab.models.transfer.planning.imported import from_rows
from signlab.models.transfer.planning.plan import DonorPlan, EpisodePlan, JoinedArm, Plan, Series

Accuracies = dict[tuple[str, str], float]  # by series and episode
_FACTS = ("words", "test_clips", "support_signers", "test_signers")


def with_joined(plan: Plan) -> Plan:
    """The plan with its joined arms among the others."""
    arms = plan.joined.values()
    shared = [series.id for series in plan.series if series.floor not in (None, "untrained")]
    return plan.model_copy(
        update={
            "arms": [*plan.arms, *plan.joined],
            "donors": [*plan.donors, *(donor for arm in arms for donor in arm.donors)],
            "series": [*plan.series, *(series for arm in arms for series in arm.series)],
            "floors_of": plan.floors_of | dict.fromkeys(plan.joined, shared),
            "looks": plan.looks | {name: arm.look for name, arm in plan.joined.items() if arm.look > 1},
            "notes": [*plan.notes, *(note for name, arm in plan.joined.items() for note in _notes(name, arm))],
        }
    )


def join(
    plan: Plan,
    rows: Sequence[Row],
    runs: Mapping[str, str],
    name: str | None = None,
    unit: str | None = None,
    unchecked: bool = False,
) -> Accuracies:
    """Add the arms in these rows of cells to the plan, or their donors to the joined arms of the same names.

    `runs` are the names of the runs that logged them, by id. Every donor must have met every episode of the study.
    With `unchecked`, an episode counts as the study's unless the rows say otherwise.
    """
    if name and len(arms := {row["arm"].casefold() for row in rows}) > 1:
        raise InputError(f"arm: the cells hold several arms ({listing(sorted(arms))}), which keep their own names.")
    given, values = from_rows(rows, None, unit, "What the runs logged")
    claimed = defaultdict(set)
    for row in rows:
        claimed[row["target"].casefold(), row.integer("shots"), row.integer("eval_seed")].add(row.get("episode"))
    episodes, checked = _matched(plan, given, claimed, unchecked)
    accuracies: Accuracies = {}
    for arm in given.arms:
        title = _free_name(plan, name or arm)
        joined = plan.joined.setdefault(title, JoinedArm())
        joined.runs, joined.checked = joined.runs | dict(runs), joined.checked and checked
        if not (own := [series for series in given.series if series.arm == arm and series.method in plan.methods]):
            raise InputError(f"{arm} has no cells of the study's methods ({listing(plan.methods)}).")
        for seed in sorted({series.donor_seed for series in own}):
            cells = {s.method: _whole(s, episodes, values) for s in own if s.donor_seed == seed}
            accuracies |= _add_donor(joined, title, seed, cells, arm in given.synthetic_arms)
        kept = len(own) * len(episodes)
        joined.left_out += (
            sum((s.id, e.id) in values for s in given.series if s.arm == arm for e in given.episodes) - kept
        )
    count_looks(plan)
    return accuracies


def count_looks(plan: Plan) -> None:
    """Each new set of donors on either side that gets a verdict is one more look, even after the arm was taken out."""
    baseline = sorted(donor.id for donor in plan.donors if donor.arm == plan.arms[0] and donor.size == 1)
    for name, arm in plan.joined.items():
        if min(len(arm.donors), len(baseline)) > 1:
            seen, sides = plan.joined_looks.setdefault(name, []), key_of(baseline, sorted(d.id for d in arm.donors))
            seen += [] if sides in seen else [sides]
            arm.look = len(seen)


def _matched(
    plan: Plan, given: Plan, claimed: Mapping[tuple[str, int, int], set[str]], unchecked: bool
) -> tuple[dict[str, EpisodePlan], bool]:
    """The study's episodes by the ids of the given ones, and whether the rows named every one by its own id."""
    theirs = {(e.target.casefold(), e.shots, e.eval_seed): e for e in given.episodes}
    by_id = {id: place for place, ids in claimed.items() for id in ids if place in theirs}
    matched, checked = {}, True
    for episode in (episode for episode in plan.episodes if episode.subset == "all"):
        place = by_id.get(episode.id, (episode.target.casefold(), episode.shots, episode.eval_seed))
        if (other := theirs.get(place)) is None or other.id in matched:
            targets = [target.name for target in given.targets]
            hint = "" if place[0] in map(str.casefold, targets) else f" Their targets are {listing(targets)}."
            raise InputError(f"The runs have no cell for the study's episode {_named(episode)}.{hint}")
        for fact in _FACTS:
            if (ours := _sorted(episode, fact)) and (its := _sorted(other, fact)) and ours != its:
                raise InputError(
                    f"The runs met another episode than {_named(episode)}: its {fact} are {its}, not {ours}."
                )
        if claimed[place] != {episode.id}:
            # An imported study's episodes have ids of its own making, which another id does not contradict.
            if claimed[place] - {episode.id, ""} and any(target.version for target in plan.targets):
                raise InputError(
                    f"The runs met another episode than {_named(episode)}. Evaluate on the study's version of the "
                    "corpus, with its `split_by`, `test_signers` and `words`."
                )
            if not unchecked:
                raise InputError(
                    f"It cannot be checked that the runs met the study's episode {_named(episode)}: their column "
                    f"'episode' does not say {episode.id}. signlab.evaluate writes it, and the study's cells.csv has "
                    "it. To join them as unchecked, which the report will say, use --unchecked."
                )
            checked = False
        matched[other.id] = episode
    return matched, checked


def _sorted(episode: EpisodePlan, fact: str) -> str:
    value = getattr(episode, fact)
    return ", ".join(sorted(value)) if isinstance(value, list) else str(value or "")


def _named(episode: EpisodePlan) -> str:
    return f"'{episode.target}, k = {episode.shots}, evaluation seed {episode.eval_seed}'"


def _free_name(plan: Plan, name: str) -> str:
    if name.casefold() in map(str.casefold, [*plan.arms, *(series.arm for series in plan.series)]):
        raise InputError(f"arm: the study has an arm '{name}' of its own. Give this one another name.")
    return next((own for own in plan.joined if own.casefold() == name.casefold()), name)


def _whole(series: Series, episodes: Mapping[str, EpisodePlan], values: Accuracies) -> dict[str, float]:
    """The series' accuracies by the study's episodes."""
    for id, episode in episodes.items():
        if (series.id, id) not in values:
            raise InputError(
                f"Donor {series.donor_seed} of {series.arm} has no {series.method} cell for {_named(episode)}."
            )
    return {episode.id: values[series.id, id] for id, episode in episodes.items()}


def _add_donor(arm: JoinedArm, name: str, seed: int, cells: dict[str, dict[str, float]], synthetic: bool) -> Accuracies:
    if any(donor.seed == seed for donor in arm.donors):
        raise InputError(f"{name} has a donor with the seed {seed} already. Give each its own `donor_seed`.")
    if len(arm.donors) == MAX_DONORS:
        raise InputError(f"An arm may have {MAX_DONORS} donors.")
    donor = key_of("joined", name, seed, sorted((method, sorted(own.items())) for method, own in cells.items()))
    arm.donors.append(DonorPlan(id=donor, arm=name, seed=seed, synthetic=synthetic))
    ids = {method: key_of(donor, method) for method in cells}
    arm.series += [
        Series(id=id, arm=name, donor_seed=seed, method=method, donor=donor, joined=True) for method, id in ids.items()
    ]
    return {(ids[method], episode): value for method, own in cells.items() for episode, value in own.items()}


def remove(plan: Plan, name: str) -> None:
    """Take a joined arm out of the plan."""
    if plan.joined.pop(name, None) is None:
        raise InputError(f"No arm '{name}' has joined this study. {choices(name, plan.joined)}")


def _notes(name: str, arm: JoinedArm) -> list[str]:
    origin = f"The cells of {name} come from the runs {listing(arm.runs.values())}."
    episodes = "They name the study's own episodes." if arm.checked else "That they met its episodes is unchecked."
    left_out = f" {arm.left_out:,} cells of other episodes or methods are left out." if arm.left_out else ""
    return [f"{origin} {episodes} The study has not checked what their donors learnt from.{left_out}"]
