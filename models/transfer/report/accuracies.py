"""Accuracies on their own: of each arm, of the floors beneath them, and of the donors in their own language."""

from dataclasses import asdict
from itertools import product
from typing import get_args

import numpy as np

from signlab.models.stats.comparison import compare, in_deviations
from signlab.models.transfer.jobs.donor import SavedDonor
from signlab.models.transfer.planning.plan import Floor
from signlab.models.transfer.report.records import Accuracy, DonorRecord, FloorAccuracy, InLanguage, Interval
from signlab.models.transfer.report.results import Results


def accuracies(results: Results) -> list[Accuracy]:
    rows = []
    for (target, shots), arm, method in product(results.scopes(), results.plan.arms, results.plan.methods):
        (series,), columns = results.complete([results.series(arm, method)], results.columns(target, shots))
        if series and len(columns):
            means = results.table(series, columns).mean(axis=1)
            by_donor = {one.donor_seed: mean for one, mean in zip(series, means, strict=True)}
            rows.append(
                Accuracy(arm=arm, method=method, target=target, shots=shots, accuracy=means.mean(), by_donor=by_donor)
            )
    return rows


def floors(results: Results) -> list[FloorAccuracy]:
    rows = []
    for target, shots in results.scopes():
        columns = results.columns(target, shots)
        if chances := [100 / words for column in columns if (words := results.plan.episodes[column].words)]:
            rows.append(FloorAccuracy(floor="chance", target=target, shots=shots, accuracy=float(np.mean(chances))))
        for floor in get_args(Floor):
            cells = results.table([series for series in results.plan.series if series.floor == floor], columns)
            if cells.size and not np.isnan(cells).any():
                rows.append(FloorAccuracy(floor=floor, target=target, shots=shots, accuracy=cells.mean()))
    return rows


def donors(results: Results) -> list[DonorRecord]:
    accuracy = {job: result.in_language for job, result in results.jobs.items() if isinstance(result, SavedDonor)}
    return [
        DonorRecord(id=d.id, arm=d.arm, seed=d.seed, size=d.size, in_language=accuracy.get(d.id))
        for d in results.plan.donors
    ]


def in_language(results: Results) -> list[InLanguage]:
    scores: dict[str, dict[int, float]] = {arm: {} for arm in results.plan.arms}
    for donor in donors(results) if results.plan.in_language else ():
        if donor.size == 1 and donor.in_language is not None:
            scores[donor.arm][donor.seed] = donor.in_language
    baseline, rows = np.array(list(scores[results.plan.arms[0]].values())), []
    for arm, by_donor in scores.items():
        if not len(values := np.array(list(by_donor.values()))):
            continue
        difference = deviations = None
        if arm != results.plan.arms[0] and len(baseline):
            difference = Interval(**asdict(compare(values[:, None], baseline[:, None], np.zeros(1), len(scores) - 1)))
            deviations = in_deviations(values, baseline)
        sd = values.std(ddof=1) if len(values) > 1 else None
        rows.append(
            InLanguage(
                arm=arm, accuracy=values.mean(), sd=sd, by_donor=by_donor, difference=difference, deviations=deviations
            )
        )
    return rows
