"""The mechanism: what donors lean on, and what handedness does to their embeddings."""

from itertools import product

import numpy as np

from signlab.models.transfer.jobs.adaptation import Embedded
from signlab.models.transfer.jobs.donor import Occluded
from signlab.models.transfer.report.records import Agreement, Fall, Occlusion, Readability
from signlab.models.transfer.report.results import Results

MIN_OCCLUSION_CLIPS = 50  # the paper would not judge a group of 45


def occlusion(results: Results) -> list[Occlusion]:
    """What removing each hand and node costs each arm, on the donor corpus's clips of each dominance."""
    rows = []
    for side, arm in product(("left", "right", "neither"), results.plan.arms):
        jobs = [donor.occlusion_job for donor in results.plan.donors if donor.arm == arm]
        if groups := [occluded.groups[side] for occluded in results.done(jobs, Occluded)]:
            means, counts = np.mean([group.fall for group in groups], axis=0), groups[0].clips
            left, right, *nodes = (Fall(fall=m if n else None, clips=n) for m, n in zip(means, counts, strict=True))
            enough = max(left.clips, right.clips) >= MIN_OCCLUSION_CLIPS
            rows.append(
                Occlusion(
                    arm=arm,
                    dominance=side,
                    clips=groups[0].total,
                    status="resolved" if enough else "unresolved",
                    left=left,
                    right=right,
                    nodes=nodes,
                )
            )
    return rows


def readability(results: Results) -> list[Readability]:
    """How well dominance can be read from each arm's embeddings of each target."""
    rows = []
    for target, arm in product(results.plan.targets if results.plan.mechanism else (), results.plan.arms):
        jobs = [d.embedding_jobs.get(target.name) for d in results.plan.donors if d.arm == arm and d.size == 1]
        if scores := [embedded.readability for embedded in results.done(jobs, Embedded)]:
            mean = None if None in scores else float(np.mean(np.array(scores)))
            rows.append(Readability(arm=arm, target=target.name, balanced_accuracy=mean))
    return rows


def agreement(results: Results) -> list[Agreement]:
    """Each arm's accuracy on test clips whose dominance is, and is not, that of their word's support."""
    plan, rows = results.plan, []
    for arm, method in product([arm for arm in plan.arms if plan.mechanism and arm not in plan.joined], plan.methods):
        (series,), columns = results.complete([results.series(arm, method)], results.columns(None))
        if cells := [results.tallies[one.id, plan.episodes[column].id] for one, column in product(series, columns)]:
            (agree, agreeing), (differ, differing) = np.sum([[cell["agree"], cell["differ"]] for cell in cells], axis=0)
            rows.append(
                Agreement(
                    arm=arm,
                    method=method,
                    agree=100 * agree / agreeing if agreeing else None,
                    differ=100 * differ / differing if differing else None,
                    agree_predictions=agreeing // len(series),
                    differ_predictions=differing // len(series),
                )
            )
    return rows
