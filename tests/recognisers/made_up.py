"""Synthetic clips and untrained donors. Random weights already tell synthetic signs apart."""

import io
from dataclasses import replace

import numpy as np
import torch

from signlab.models.corpus import Corpus
from signlab.models.corpus.synthetic import generate
from signlab.models.donor import Donor
from signlab.models.npz import write_npz
from signlab.models.recipes import View, preset_for

LANGUAGE = generate(7, 5, seed=22)


def untrained(arm, view=None):
    """With every layer's weights away from their start, at which CTR-GCN's graphs would have no effect."""
    donor = Donor.untrained(arm.at("donor"), preset_for("smoke", arm.encoder).training, view or View(), ["a", "b"], 0)
    with torch.no_grad():
        for weights in donor.network.parameters():
            weights.add_(0.1 * torch.randn_like(weights))
    return donor


def awkward() -> Corpus:
    """Left-handed signers, depth, and clips that are short, long, shoulderless, handless or of unknown aspect."""
    corpus = generate(4, 3, left_handed=0.5)
    xy, (_, *starts) = corpus.xy.copy(), corpus.offsets
    xy[: starts[0], 1:3] = np.nan
    xy[starts[0] : starts[1], 7:] = np.nan
    xy[starts[1] : starts[2]] = np.nan
    xy[starts[2] : starts[3] : 2, 1] = np.nan
    z = np.where(np.isnan(xy[..., 0]), np.nan, np.random.default_rng(0).normal(0, 0.05, xy.shape[:2]))
    offsets = corpus.offsets.copy()
    offsets[6:9] = offsets[5] + [1, 3, 8]  # which leaves the ninth clip over a hundred frames
    aspect = np.where(np.arange(len(corpus)) % 3, corpus.aspect, np.nan).astype(np.float32)
    return replace(corpus, xy=xy, z=z.astype(np.float32), offsets=offsets, aspect=aspect)


def only(corpus, keep):
    return corpus.take(np.flatnonzero(keep))


def as_npz(corpus) -> bytes:
    write_npz(corpus, file := io.BytesIO())
    return file.getvalue()
