"""An augmentation, an encoder, a loss and a matcher. Clips are (clips, frames, 49, channels), NaN where not tracked."""

import numpy as np
import torch
import torch.nn.functional as F
from scipy.spatial.distance import cdist
from signlab_extras_traits import RECURRENT


def drop_frames(x, random):
    lost = torch.rand(*x.shape[:2], 1, 1, generator=random, device=x.device) < 0.1
    return x.masked_fill(lost, torch.nan)


class Recurrent(torch.nn.Module):
    traits = RECURRENT  # for a notebook, which passes the class itself

    def __init__(self, channels, width, blocks):
        super().__init__()
        self.gru = torch.nn.GRU(49 * channels, 4 * width, batch_first=True)

    def forward(self, x):
        return self.gru(x.nan_to_num().flatten(2))[0].mean(dim=1)


def focal(logits, labels):
    """Cross-entropy in which the clips that are already right count less."""
    losses = F.cross_entropy(logits, labels, reduction="none")
    return ((1 - torch.exp(-losses)) ** 2 * losses).mean()


def nearest(support, words, queries):
    """(queries, words): each word is as near as its nearest example."""
    distances = cdist(queries, support)
    return -np.stack([distances[:, words == word].min(axis=1) for word in np.unique(words)], axis=1)
