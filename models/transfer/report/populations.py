"""The same cells with a target, or a signer, as the unit that was drawn.

Evaluation seeds only redraw the signers and targets at hand. Regrouped here, more seeds add no more columns.
"""

from collections import defaultdict

import numpy as np

from signlab.models.stats.sampling import Sampling
from signlab.models.transfer.report.results import Pair, Results

MIN_TARGETS = 3

Signer = tuple[str, str]  # target and name
Tally = tuple[np.ndarray, np.ndarray]  # hits (the arm's donors and then the baseline's, episodes), and clips (episodes)


def by_target(pair: Pair) -> tuple[np.ndarray, np.ndarray, Sampling] | None:
    """Both arms' tables with a column for each target, taken as a sample of languages. None for too few."""
    target = pair.sampling.stratum
    if (count := len(names := np.unique(target))) < MIN_TARGETS:
        return None
    mean = (target[:, None] == names) * pair.sampling.weight[:, None] * count  # (episodes, targets)
    return pair.arm @ mean, pair.baseline @ mean, Sampling.simple(count)


def by_signer(results: Results, pair: Pair) -> tuple[np.ndarray, np.ndarray, Sampling] | None:
    """Both arms' tables with a column for each tested signer, taken as a sample of their target's signers.

    None unless every target tested two, and its cells can be told apart by signer.
    """
    tallies = signer_tallies(results, pair) or _group_tallies(pair)
    targets, counts = np.unique([target for target, _ in tallies], return_counts=True)
    if set(targets[counts > 1]) != {episode.target for episode in pair.episodes}:
        return None
    hits, clips = map(np.array, zip(*tallies.values(), strict=True))
    if not clips.sum(axis=0).all():
        return None
    share = pair.sampling.weight / clips.sum(axis=0)  # of one test clip of each episode, in the mean
    weight = clips @ share
    table = 100 * (hits @ share).T / weight  # (donors, signers)
    sampling = Sampling(weight, np.arange(len(weight)), np.array([target for target, _ in tallies]))
    return table[: len(pair.arm)], table[len(pair.arm) :], sampling


def signer_tallies(results: Results, pair: Pair) -> dict[Signer, Tally]:
    """Each tested signer's hits and clips. Empty for cells made elsewhere."""
    series, count = [*pair.arm_series, *pair.baseline_series], len(pair.episodes)
    if any(one.joined for one in series):
        return {}
    tallies: dict[Signer, Tally] = defaultdict(lambda: (np.zeros((len(series), count)), np.zeros(count, int)))
    for row, one in enumerate(series):
        for column, episode in enumerate(pair.episodes):
            for name, tally in results.tallies.get((one.id, episode.id), {}).get("signers", {}).items():
                hits, clips = tallies[episode.target, name]
                hits[row, column], clips[column] = tally
    return dict(tallies)


def _group_tallies(pair: Pair) -> dict[Signer, Tally]:
    """Without tallies, signers who are only ever tested together stand for one signer. Empty if such groups overlap."""
    tested = [frozenset((episode.target, name) for name in episode.test_signers) for episode in pair.episodes]
    groups = set(tested)
    if not all(groups) or sum(map(len, groups)) > len(frozenset().union(*groups)):
        return {}
    shares = np.vstack([pair.arm, pair.baseline]) / 100
    masks = {min(group): np.array([one == group for one in tested], int) for group in sorted(groups, key=min)}
    return {signer: (shares * mask, mask) for signer, mask in masks.items()}
