"""Accuracies on their own: of each arm on the targets, and of the donors in their own language."""

from itertools import product

import numpy as np

from signlab.models.stats.comparison import in_deviations
from signlab.models.transfer.jobs.donor import SavedDonor
from signlab.models.transfer.report.gains import interval
from signlab.models.transfer.report.records import Accuracy, DonorRecord, InLanguage
from signlab.models.transfer.report.results import Results, shared_donors


def accuracies(results: Results) -> list[Accuracy]:
    """Each arm's accuracy by each method, for every target and k and their means."""
    rows = []
    for (target, shots), arm, method in product(results.scopes(), results.plan.arms, results.plan.methods):
        (series,), columns = results.complete([results.series(arm, method)], results.columns(target, shots))
        if series and len(columns):
            means = results.table(series, columns) @ results.sampling(columns).weight
            by_donor = {one.donor_seed: mean for one, mean in zip(series, means, strict=True)}
            rows.append(
                Accuracy(arm=arm, method=method, target=target, shots=shots, accuracy=means.mean(), by_donor=by_donor)
            )
    return rows


def donors(results: Results) -> list[DonorRecord]:
    """Every donor of the plan, with its in-language accuracy once it is trained."""
    accuracy = {job: result.in_language for job, result in results.jobs.items() if isinstance(result, SavedDonor)}
    return [
        DonorRecord(id=d.id, arm=d.arm, seed=d.seed, size=d.size, in_language=accuracy.get(d.id))
        for d in results.plan.donors
    ]


def in_language(results: Results) -> list[InLanguage]:
    """Each arm on held-out clips of the donor corpus, and its difference from a baseline that had the same."""
    plan, rows = results.plan, []
    trained = [d for d in donors(results) if plan.in_language and d.size == 1 and d.in_language is not None]
    scores = {arm: {d.id: d.in_language for d in trained if d.arm == arm} for arm in plan.arms}
    baseline = scores[plan.arms[0]]
    versions = {arm: use and use.versions for arm in plan.arms for use in [plan.donor_of(arm)]}
    for arm, own in ((arm, own) for arm, own in scores.items() if own):
        difference = deviations = None
        if arm != plan.arms[0] and baseline and versions[arm] == versions[plan.arms[0]]:
            shared = shared_donors(own, baseline)
            ours, theirs = (np.array([[side[donor]] for donor in shared or side]) for side in (own, baseline))
            difference = interval(ours, theirs, None, bool(shared), len(plan.arms) - 1, results.look(arm))
            deviations = in_deviations(ours, theirs)
        values = np.array(list(own.values()))
        rows.append(
            InLanguage(
                arm=arm,
                accuracy=values.mean(),
                sd=values.std(ddof=1) if len(values) > 1 else None,
                by_donor={d.seed: d.in_language for d in trained if d.arm == arm},
                difference=difference,
                deviations=deviations,
            )
        )
    return rows
