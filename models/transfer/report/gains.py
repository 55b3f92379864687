"""Each arm against the baseline: overall, by target and k, by signer, on audited clips and by donor size."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from itertools import product
from typing import Any, get_args

import numpy as np

from signlab.models.stats.comparison import compare, donors_needed
from signlab.models.transfer.planning.plan import Series, Subset
from signlab.models.transfer.report.records import Advice, AuditGain, Gain, ScalingGain, SignerGain
from signlab.models.transfer.report.results import Paired, Results


def _comparisons(results: Results) -> list[tuple[str, str]]:
    return list(product(results.plan.arms[1:], results.plan.methods))


def _rows(results: Results, columns: np.ndarray, tests: int, size: float = 1.0) -> Iterator[dict[str, Any]]:
    for arm, method in _comparisons(results):
        if pair := results.paired(arm, method, columns, size):
            yield asdict(compare(pair.arm, pair.baseline, pair.clusters, tests)) | {
                "arm": arm,
                "baseline": results.plan.arms[0],
                "method": method,
                "accuracy": pair.arm.mean(),
                "baseline_accuracy": pair.baseline.mean(),
                "donors": len(pair.arm),
                "baseline_donors": len(pair.baseline),
                "episodes": len(pair.episodes),
                "tests": tests,
            }


def gains(results: Results) -> list[Gain]:
    """The overall row is the one planned test. Any other is corrected for all rows of its kind, over all arms."""
    plan, rows = results.plan, []
    for target, shots in results.scopes():
        tests = (len(plan.arms) - 1) * (len(plan.targets) if target else 1) * (len(results.shots) if shots else 1)
        for row in _rows(results, results.columns(target, shots), tests if target or shots else 1):
            rows.append(Gain(**row, target=target, shots=shots))
    return rows


def audit_gains(results: Results) -> list[AuditGain]:
    """On the targets that can be audited, so that the three subsets are comparable."""
    audited = [audit.target for audit in results.plan.audits if audit.auditable]
    tests = (len(results.plan.arms) - 1) * len(audited)
    return [
        AuditGain(**row, target=target, shots=None, subset=subset)
        for target, subset in product([None, *audited] if audited else [], get_args(Subset))
        for row in _rows(results, results.columns(target or audited, subset=subset), tests if target else 1)
    ]


def scaling(results: Results) -> list[ScalingGain]:
    clips = {donor.size: donor.clips for donor in results.plan.donors if donor.clips}
    return [
        ScalingGain(**row, target=None, shots=None, size=size, clips=clips[size])
        for size in (sorted(clips) if len(clips) > 1 else [])
        for row in _rows(results, results.columns(None), 1, size)
    ]


def advice(results: Results, gain: float | None = None) -> list[Advice]:
    """For the given gain, or else for each gain as it was measured."""
    rows = []
    for arm, method in _comparisons(results):
        pair = results.paired(arm, method, results.columns(None))
        if pair and (fewest := min(len(pair.arm), len(pair.baseline))) >= 2:
            size = abs(float(pair.arm.mean() - pair.baseline.mean())) if gain is None else gain
            donors = donors_needed(pair.arm, pair.baseline, pair.clusters, size)
            more = None if donors is None else max(0, donors - fewest)
            rows.append(Advice(arm=arm, method=method, gain=size, donors=donors, more=more))
    return rows


def signer_gains(results: Results) -> list[SignerGain]:
    rows = []
    for (arm, method), target in product(_comparisons(results), results.plan.targets):
        if pair := results.paired(arm, method, results.columns(target.name)):
            ours, theirs = (_by_signer(results, pair, series) for series in (pair.arm_series, pair.baseline_series))
            for signer, (hits, clips) in sorted(ours.items()):
                gain = 100 * (hits / clips - theirs[signer][0] / theirs[signer][1])
                count = clips // len(pair.arm)
                rows.append(
                    SignerGain(arm=arm, method=method, target=target.name, signer=signer, gain=gain, predictions=count)
                )
    return rows


def _by_signer(results: Results, pair: Paired, series: list[Series]) -> dict[str, list[int]]:
    totals: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for one, episode in product(series, pair.episodes):
        for signer, (hits, clips) in results.tallies.get((one.id, episode.id), {}).get("signers", {}).items():
            totals[signer][0] += hits
            totals[signer][1] += clips
    return totals
