"""Cells made by another script, as a plan and its results."""

from signlab.models.cache_keys import key_of
from signlab.models.corpus.tables import Row, read_table
from signlab.models.errors import InputError, choices
from signlab.models.transfer.planning.plan import CorpusUse, DonorPlan, EpisodePlan, Plan, Series
from signlab.models.transfer.planning.study import MAX_CELLS

COLUMNS = ("arm", "donor_seed", "target", "shots", "eval_seed", "method", "accuracy")
_SPELLINGS = {"fine-tune": "finetune", "fine_tune": "finetune", "fine-tuning": "finetune", "prototypes": "prototype"}
_MAX_TABLE = 10 * MAX_CELLS  # donors × methods × episodes, with the holes


def read_cells(
    data: bytes, baseline: str | None = None, unit: str | None = None
) -> tuple[Plan, dict[tuple[str, str], float]]:
    """The first arm is the baseline unless another is named. `unit` is "percent" or "fraction"."""
    rows = read_table(data, COLUMNS, "The cells file", aliases={"shots": ["k"]}).rows
    # signlab's own export also holds floors, audited subsets and smaller donors.
    rows = [
        row
        for row in rows
        if not row.get("floor")
        and row.get("subset") in ("", "all")
        and (not row.get("size") or row.number("size") == 1)
    ]
    if not 0 < len(rows) <= MAX_CELLS:
        raise InputError(f"The cells file has {len(rows):,} cells; it needs from 1 to {MAX_CELLS:,}.")
    salt, scale = key_of(data.hex(), unit), _scale(rows, unit)
    spelt: dict[tuple[str, str], str] = {}
    series: dict[tuple[str, int, str], Series] = {}
    episodes: dict[tuple[str, int, int], EpisodePlan] = {}
    cells: dict[tuple[str, str], float] = {}
    lines: dict[tuple[str, str], int] = {}
    for row in rows:
        for column in ("arm", "target", "method"):
            if len(row[column]) > 200 or min(row[column]) < " ":
                raise row.error(f"'{column}' must be a name of 200 characters at most, without control characters.")
        # Names that differ only in letter case are one name, as first spelt.
        arm, target = (spelt.setdefault((column, row[column].casefold()), row[column]) for column in ("arm", "target"))
        method = _SPELLINGS.get(row["method"].lower(), row["method"].lower())
        seed, shots, eval_seed = (_whole(row, *limit) for limit in (("donor_seed", 0), ("shots", 1), ("eval_seed", 0)))
        if (who := (arm, seed, method)) not in series:
            series[who] = Series(
                id=key_of(salt, who), arm=arm, donor_seed=seed, method=method, donor=key_of(salt, arm, seed)
            )
        if (what := (target, shots, eval_seed)) not in episodes:
            episodes[what] = EpisodePlan(id=key_of(salt, what), target=target, shots=shots, eval_seed=eval_seed)
        if (key := (series[who].id, episodes[what].id)) in lines:
            raise row.error(f"this cell is on line {lines[key]} too. Remove one.")
        if not 0 <= (accuracy := scale * row.number("accuracy", "%")) <= 100:
            raise row.error(f"'accuracy' is {row['accuracy']}, outside 0 to {100 / scale:g}.")
        cells[key], lines[key] = accuracy, row.line
    if len(series) * len(episodes) > _MAX_TABLE:
        raise InputError(
            "The donors of the cells file share almost no episodes. Give every donor the same `eval_seed`s."
        )

    arms = list(dict.fromkeys(arm for arm, _, _ in series))
    first = spelt.get(("arm", baseline.casefold())) if baseline else arms[0]
    if first is None:
        raise InputError(f"baseline: the cells file has no arm '{baseline}'. {choices(str(baseline), arms)}")
    plan = Plan(
        arms=[first, *(arm for arm in arms if arm != first)],
        methods=list(dict.fromkeys(method for _, _, method in series)),
        targets=[CorpusUse(name=name) for name in dict.fromkeys(target for target, _, _ in episodes)],
        donors=list(
            {s.donor: DonorPlan(id=str(s.donor), arm=s.arm, seed=s.donor_seed) for s in series.values()}.values()
        ),
        episodes=list(episodes.values()),
        series=list(series.values()),
        notes=["These cells were made elsewhere. The statistics assume that every donor met the same episodes."],
    )
    return plan, cells


def _whole(row: Row, column: str, least: int) -> int:
    if not least <= (value := row.integer(column)) < 2**53:
        raise row.error(f"'{column}' is {row[column]}; it must be a whole number from {least}.")
    return value


def _scale(rows: list[Row], unit: str | None) -> float:
    if unit is None and all(not row["accuracy"].endswith("%") and row.number("accuracy") <= 1 for row in rows):
        raise InputError(
            "No accuracy in the cells file is above 1, so they may be fractions or percentages. "
            "Say which: --unit fraction or --unit percent (over REST, ?unit=)."
        )
    return 100 if unit == "fraction" else 1
