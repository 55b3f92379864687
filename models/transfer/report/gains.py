"""Each arm against the baseline: overall, by target and k, by signer, on audited clips and by donor size."""

from collections.abc import Iterator
from itertools import product
from typing import Any, get_args

import numpy as np

from signlab.models.stats.comparison import compare, donors_needed
from signlab.models.stats.sampling import Sampling
from signlab.models.transfer.planning.plan import Subset
from signlab.models.transfer.report.populations import by_signer, by_target, signer_tallies
from signlab.models.transfer.report.records import Advice, AuditGain, Gain, Interval, ScalingGain, SignerGain, Span
from signlab.models.transfer.report.results import Results


def interval(
    arm: np.ndarray, baseline: np.ndarray, sampling: Sampling | None, paired: bool, tests: int, look: int
) -> Interval:
    """The comparison of two tables of percentages, which cannot differ by more than 100."""
    found = compare(arm, baseline, sampling, paired=paired, tests=tests, look=look)
    low, high = (None if end is None else min(max(end, -100), 100) for end in (found.low, found.high))
    fields = vars(found) | {"gain": round(found.gain, 10), "low": low, "high": high}
    return Interval(**fields, paired=paired, look=look)


def _comparisons(results: Results) -> list[tuple[str, str]]:
    return list(product(results.plan.arms[1:], results.plan.methods))


def gain_of(
    results: Results,
    arm: str,
    method: str,
    columns: np.ndarray,
    tests: int = 1,
    size: float = 1.0,
    signers: bool = False,
) -> Gain | None:
    """One comparison over these episodes, as one of `tests`. With `signers`, it has the interval for other signers."""
    if not (pair := results.pair(arm, method, columns, size)):
        return None
    own = interval(pair.arm, pair.baseline, pair.sampling, pair.paired, tests, results.look(arm))
    return Gain(
        **dict(own),
        new_target=_wider(own, by_target(pair), tests),
        new_signers=_wider(own, by_signer(results, pair), tests) if signers else None,
        arm=arm,
        baseline=results.plan.arms[0],
        method=method,
        target=None,
        shots=None,
        accuracy=round(pair.arm.mean(axis=0) @ pair.sampling.weight, 10),
        baseline_accuracy=round(pair.baseline.mean(axis=0) @ pair.sampling.weight, 10),
        donors=len(pair.arm),
        baseline_donors=len(pair.baseline),
        episodes=len(pair.episodes),
        tests=tests,
    )


def _rows(results: Results, columns: np.ndarray, **options: Any) -> Iterator[dict[str, Any]]:
    return (dict(row) for which in _comparisons(results) if (row := gain_of(results, *which, columns, **options)))


def _wider(own: Interval, tables: tuple[np.ndarray, np.ndarray, Sampling] | None, tests: int) -> Span | None:
    """The interval for a wider population, which is never known better than the one at hand."""
    if not tables or own.low is None or own.high is None:
        return None
    found = interval(*tables, own.paired, tests, own.look)
    ends = [end for end in (own.low, own.high, found.low, found.high) if end is not None]
    return Span(low=min(ends), high=max(ends))


def gains(results: Results) -> list[Gain]:
    """The gain on each target and k. The overall row is the one planned test. Any other is corrected for its kind."""
    plan, rows = results.plan, []
    for target, shots in results.scopes():
        tests = (len(plan.arms) - 1) * (len(plan.targets) if target else 1) * (len(results.shots) if shots else 1)
        columns = results.columns(target, shots)
        for row in _rows(results, columns, tests=tests if target or shots else 1, signers=not shots):
            rows.append(Gain(**row | {"target": target, "shots": shots}))
    return rows


def audit_gains(results: Results) -> list[AuditGain]:
    """The gains on each subset of clips, on the targets that can be audited, so that they are comparable."""
    audited = [audit.target for audit in results.plan.audits if audit.auditable]
    tests = (len(results.plan.arms) - 1) * len(audited)
    return [
        AuditGain(**row | {"target": target}, subset=subset)
        for target, subset in product([None, *audited] if audited else [], get_args(Subset))
        for row in _rows(results, results.columns(target or audited, subset=subset), tests=tests if target else 1)
    ]


def scaling(results: Results) -> list[ScalingGain]:
    """The overall gain at each size of donor, if the study has several."""
    clips = {(donor.arm, donor.size): donor.clips for donor in results.plan.donors}
    sizes = sorted({size for _, size in clips})
    return [
        ScalingGain(**row, size=size, clips=clips[row["arm"], size])
        for size in (sizes if len(sizes) > 1 else [])
        for row in _rows(results, results.columns(None), size=size)
        if clips[row["arm"], size]  # donors that were trained elsewhere have no sizes
    ]


def advice(results: Results, gain: float | None = None) -> list[Advice]:
    """How many donors each comparison needs to find the given gain, or else its gain as measured."""
    rows = []
    for arm, method in _comparisons(results):
        if not (pair := results.pair(arm, method, results.columns(None))):
            continue
        found = compare(pair.arm, pair.baseline, pair.sampling, paired=pair.paired)
        look = results.plan.looks.get(arm, 1)
        if found.low is not None:
            size = abs(round(found.gain, 10)) if gain is None else gain
            donors = donors_needed(pair.arm, pair.baseline, pair.sampling, size, paired=pair.paired, look=look)
            more = None if donors is None else max(0, donors - min(len(pair.arm), len(pair.baseline)))
            rows.append(Advice(arm=arm, method=method, gain=size, donors=donors, more=more, next_look=look + 1))
    return rows


def signer_gains(results: Results) -> list[SignerGain]:
    """Each arm's gain on each tested signer, over all the episodes that test them."""
    rows = []
    for (arm, method), target in product(_comparisons(results), results.plan.targets):
        if pair := results.pair(arm, method, results.columns(target.name)):
            for signer, (hits, clips) in sorted(signer_tallies(results, pair).items()):
                totals = hits.sum(axis=1)
                gain = 100 * (totals[: len(pair.arm)].mean() - totals[len(pair.arm) :].mean()) / clips.sum()
                rows.append(
                    SignerGain(
                        arm=arm, method=method, target=target.name, signer=signer[1], gain=gain, predictions=clips.sum()
                    )
                )
    return rows
