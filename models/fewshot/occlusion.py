"""What a donor leans on: the fall in the true word's logit when part of the skeleton is removed."""

import numpy as np
import torch
from torch import Tensor

from signlab.models.clips import Clips
from signlab.models.corpus.skeleton import HANDS, NODES
from signlab.models.donor import Donor

PARTS = [*HANDS.values(), *(slice(node, node + 1) for node in range(NODES))]


def logit_falls(donor: Donor, clips: Clips, chosen: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(chosen, 51): the left block, the right block, then each node. NaN where the part was absent already.

    `clips` are canonicalised, so a part is a place in the network's input, whichever hand was recorded there.
    """
    network, falls = donor.network, np.full((len(chosen), len(PARTS)), np.nan)
    truth = np.searchsorted(donor.words, labels[chosen])
    present = network.evaluate(lambda x: ~x[..., 0].isnan().all(dim=1), clips, chosen)
    intact = network.evaluate(network, clips, chosen)[np.arange(len(chosen)), truth]
    for column, part in enumerate(PARTS):

        def without(x: Tensor, part: slice = part) -> Tensor:
            x[:, :, part] = torch.nan
            return network(x)

        if len(rows := np.flatnonzero(present[:, part].any(axis=1))):
            logits = network.evaluate(without, clips, chosen[rows])
            falls[rows, column] = intact[rows] - logits[np.arange(len(rows)), truth[rows]]
    return falls


def by_dominance(falls: np.ndarray, dominance: np.ndarray) -> dict[str, dict[str, list[float]]]:
    """For each recorded dominance, each part's mean fall and the number of clips behind it."""
    groups = {}
    for side in ("left", "right", "neither"):
        rows = falls[dominance == side]
        counts = (~np.isnan(rows)).sum(axis=0)
        groups[side] = {"fall": (np.nansum(rows, axis=0) / np.maximum(counts, 1)).tolist(), "clips": counts.tolist()}
    return groups
