"""The floors: what can be had without a donor, and whether the donors beat it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any, get_args

import numpy as np

from signlab.models.transfer.planning.plan import Floor, Series
from signlab.models.transfer.report.gains import interval
from signlab.models.transfer.report.records import FloorAccuracy, FloorGain
from signlab.models.transfer.report.results import Results

Floors = list[tuple[Any, list[Series], list[str]]]  # each one's kind, its series, and the arms that it stands beside


def _floors(results: Results) -> Floors:
    plan, found = results.plan, defaultdict(list)
    for floor, arm in product(get_args(Floor), plan.arms):
        if ids := tuple(series.id for series in plan.floors(arm) if series.floor == floor):
            found[floor, ids].append(arm)
    measured = [(floor, [s for s in plan.series if s.id in ids], arms) for (floor, ids), arms in found.items()]
    return [("chance", [], plan.arms), *measured]


def _tables(results: Results, floors: Floors, columns: np.ndarray) -> Iterator[tuple[Any, list[str], np.ndarray]]:
    """Each floor that has all these episodes, with its arms and its accuracies (series, columns)."""
    chance = 100 / np.array([[results.plan.episodes[column].words or np.nan for column in columns]])
    for floor, series, arms in floors:
        table = results.table(series, columns) if series else chance
        if table.size and not np.isnan(table).any():
            yield floor, arms, table


def floor_accuracies(results: Results) -> list[FloorAccuracy]:
    """Each floor for every target and k and their means."""
    floors, rows = _floors(results), []
    for target, shots in results.scopes():
        for floor, arms, table in _tables(results, floors, columns := results.columns(target, shots)):
            accuracy = table.mean(axis=0) @ results.sampling(columns).weight
            rows.append(FloorAccuracy(floor=floor, arms=arms, target=target, shots=shots, accuracy=accuracy))
    return rows


def floor_gains(results: Results) -> list[FloorGain]:
    """Each arm against each of its floors. To beat them all is to pass every test, so none is corrected."""
    plan, floors, rows = results.plan, _floors(results), []
    look = max(map(results.look, plan.arms[1:]), default=1)
    for arm, method in product(plan.arms, plan.methods):
        (series,), columns = results.complete([results.series(arm, method)], results.columns(None))
        for floor, arms, table in _tables(results, floors, columns):
            if series and arm in arms:
                own, sampling = results.table(series, columns), results.sampling(columns)
                # A floor of one series has no seeds of its own to vary, like two donors that agree.
                found = interval(own, table if len(table) > 1 else table.repeat(2, axis=0), sampling, False, 1, look)
                mean = own.mean(axis=0) @ sampling.weight
                means = {"accuracy": mean, "baseline_accuracy": mean - found.gain}
                rows.append(FloorGain(**dict(found), **means, arm=arm, method=method, floor=floor))
    return rows
