"""A methods paragraph, from the part of a study's plan that has results."""

from collections.abc import Iterator
from itertools import product

from signlab.app.export.arm_methods import describe_arm, describe_corpus, describe_fitting
from signlab.models.corpus.skeleton import NODES
from signlab.models.sweeps.report import how_chosen
from signlab.models.transfer.jobs.adaptation import Embedded
from signlab.models.transfer.jobs.donor import Occluded
from signlab.models.transfer.planning.plan import Plan
from signlab.models.transfer.report.gains import gain_of
from signlab.models.transfer.report.results import Results
from signlab.models.transfer.report.searches import searches
from signlab.models.transfer.report.text import counted, joined, level, method_name, synthetic_remark


def methods_paragraph(results: Results) -> str:
    ran = _what_ran(results)
    if not ran.arms:
        return "No donor has a result yet."
    sentences = (
        synthetic_remark(ran),
        *_data(ran),
        *_arms(ran),
        *_searches(ran, results),
        *_episodes(ran, results),
        *_floors(ran),
        *_checks(ran, results),
        *_statistics(results),
        *_software(results),
    )
    return " ".join(filter(None, sentences))


def _what_ran(results: Results) -> Plan:
    """The plan without whatever has no cell."""
    plan = results.plan
    filled, met = ({key[part] for key in results.accuracy} for part in (0, 1))
    series, episodes = [s for s in plan.series if s.id in filled], [e for e in plan.episodes if e.id in met]
    parts = {
        "series": series,
        "episodes": episodes,
        "donors": [d for d in plan.donors if any((s.arm, s.donor) == (d.arm, d.id) for s in series)],
        "arms": [arm for arm in plan.arms if any(s.arm == arm and s.donor and s.size == 1 for s in series)],
        "methods": [method for method in plan.methods if any(s.method == method for s in series)],
        "targets": [use for use in plan.targets if any(e.target == use.name for e in episodes)],
    }
    return plan.model_copy(update=parts)


def _data(ran: Plan) -> Iterator[str]:
    if not (view := ran.view):
        yield "The accuracies were computed elsewhere, and imported into signlab for analysis."
        return
    anchor = "on the shoulders and scaled by their width" if view.shoulders else "and scaled by the hands"
    yield (
        f"Skeletons of {len(view.nodes)} of {NODES} nodes in {view.channels} dimensions were corrected for aspect "
        f"ratio (4:3 where it was not known), and centred {anchor}."
    )
    for use in ran.corpora:
        if reasons := [f"{counted([count], 'clip')} {reason}" for reason, count in use.left_out.items()]:
            yield f"Of {use.name}, we left out {joined(reasons)}."


def _arms(ran: Plan) -> Iterator[str]:
    """The first arm in full, and each other by what differs from it."""
    donors = {arm: {d.id for d in ran.donors if d.arm == arm and d.size == 1} for arm in ran.arms}
    first = describe_arm(ran, ran.arms[0])
    for arm, ids in donors.items():
        own, owner = describe_arm(ran, arm), next(other for other in donors if donors[other] >= ids)
        opening = f"The arm {arm} had {counted([len(ids)], 'donor')}"
        if owner != arm:
            opening += f", shared with {owner}"
        if own and arm != ran.arms[0] and own.keys() == first.keys():
            own = {aspect: sentence for aspect, sentence in own.items() if sentence != first[aspect]}
            opening += f", and was like {ran.arms[0]}{' except as follows' if own else ''}"
        yield from (f"{opening}.", *own.values())
        if arm in ran.joined:
            yield "Its accuracies were computed by our own script, outside the study."


def _searches(ran: Plan, results: Results) -> Iterator[str]:
    found = [search for search in searches(results) if search.name in ran.arms]
    yield from (f"For {search.name}, {how_chosen(search)}." for search in found)
    if found:
        yield "A trial had one donor and met no test clip. Only the winner was tested, with fresh donor seeds."
    if {part.corpus.name for part in ran.validation} & {use.name for use in results.plan.targets}:
        yield "Every evaluation seed tested the same part of each target, so that the rest could judge trials."


def _episodes(ran: Plan, results: Results) -> Iterator[str]:
    episodes = [episode for episode in ran.episodes if episode.subset == "all"]
    shots = joined([str(k) for k in sorted({episode.shots for episode in episodes})])
    seeds = (len({e.eval_seed for e in episodes if e.target == use.name}) for use in ran.targets)
    yield (
        f"Donors were evaluated by {joined([method_name(method) for method in ran.methods])} on "
        f"{joined([describe_corpus(use) for use in ran.targets])}, with k = {shots} support clips a word and "
        f"{counted(seeds, 'evaluation seed')} a target."
    )
    if all(episode.words for episode in episodes):
        yield f"An episode had {counted((episode.words for episode in episodes), 'word')}."
    expected = results.plan.count_cells()
    if missing := expected - sum(1 for _ in results.cells()):
        yield f"Of {expected} cells, {missing} are missing; each figure uses the largest table without holes."
    elif ran.view and all(arm.checked for arm in ran.joined.values()):
        yield "Every donor met the same episodes."
    if not (ran.view and all(arm.checked for arm in ran.joined.values())):
        yield "The analysis assumes that every donor met the same episodes."


def _floors(ran: Plan) -> Iterator[str]:
    draws = counted([len({s.donor_seed for s in ran.series if s.floor == "untrained"})], "draw")
    first, fitting = next(iter(ran.settings), ""), f" for {describe_fitting(ran.scratch)}" if ran.scratch else ""
    floors = {
        "untrained": f"each arm's encoder with random weights ({draws}), under the arm's own inputs and matching",
        "landmarks": f"prototypes of the raw landmarks, prepared as for {first}",
        "scratch": f"the network of {first}, trained from random weights on the support clips{fitting}",
    }
    if found := [text for floor, text in floors.items() if any(series.floor == floor for series in ran.series)]:
        yield f"As floors we measured {'; '.join(found)}."


def _checks(ran: Plan, results: Results) -> Iterator[str]:
    if sizes := [f"{size:.0%}" for size in sorted({donor.size for donor in ran.donors} - {1})]:
        yield f"Smaller donors learnt from nested samples of {joined(sizes)} of each word's clips."
    if audited := [a for a in ran.audits if any(e.target == a.target and e.subset != "all" for e in ran.episodes)]:
        yield (
            f"The audit of {joined([audit.target for audit in audited])} kept clips with both hands tracked in at "
            f"least {audited[0].tracked:.0%} of their frames, beside a random subset with as many clips of each word."
        )
    if results.done((donor.occlusion_job for donor in ran.donors), Occluded):
        yield "Occlusion removed each hand and node from held-out clips of the donor corpus."
    embedded = results.done((job for donor in ran.donors for job in donor.embedding_jobs.values()), Embedded)
    if ran.mechanism and any(one.readability is not None for one in embedded):
        yield "A linear probe read dominance from the targets' embeddings, on words that it had not seen."


def _statistics(results: Results) -> Iterator[str]:
    plan = results.plan
    found = (gain_of(results, *which, results.columns(None)) for which in product(plan.arms[1:], plan.methods))
    if not (rows := [row for row in found if row]):
        return
    yield f"A gain is the difference of donor-level means from {plan.arms[0]}, with each target weighing the same."
    if not (rows := [row for row in rows if row.low is not None]):
        yield "It has no interval, for want of two donors an arm whose results differ."
        return
    yield (
        "Its interval holds for these targets and signers, and combines the variance over donors with that over "
        "episodes. The gain over all targets is the planned test; the others are Bonferroni-corrected."
    )
    if any(row.new_target for row in rows):
        yield "A second interval takes the targets as a sample of languages."
    if paired := list(dict.fromkeys(row.arm for row in rows if row.paired)):
        yield f"We compared {joined(paired)} with {plan.arms[0]} in pairs, donor by donor."
    for arm, look in {row.arm: row.look for row in rows if row.look > 1}.items():
        yield f"This was look {look} at the gain of {arm}, so its intervals are {level(look)} ones in place of 95%."


def _software(results: Results) -> list[str]:
    used = [result.environment for result in results.jobs.values() if "torch" in result.environment]
    sentence = "We used signlab {signlab} with PyTorch {torch} and NumPy {numpy} on {device}."
    return sorted({sentence.format_map(environment) for environment in used})
