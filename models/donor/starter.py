"""The starter: the encoder of a recogniser that is built without a donor.

The synthetic signer is its only teacher. Its weights ship beside this file, and `teach_starter` makes them again.
"""

from dataclasses import replace
from importlib.metadata import version
from itertools import islice
from pathlib import Path

import torch

from signlab.models.arms import ARMS
from signlab.models.donor import Donor
from signlab.models.donor.losses import lesson_loss
from signlab.models.recipes import View, preset_for
from signlab.models.signer import lessons

FILE = Path(__file__).with_suffix(".safetensors")
STEPS = 800
_SIGNS = 128  # a step, each in two clips
_WHITENING_STEPS = 8


def starter_donor() -> Donor:
    """The same for everyone: it has seen no real clip, and learns nothing from a recogniser's examples."""
    return Donor.load(FILE)


def teach_starter(steps: int = STEPS, seed: int = 0) -> Donor:
    """The encoder of `best`, trained on synthetic lessons alone. Its head is untrained, and knows no word."""
    arm = replace(ARMS["best"], augment=(), invent=("synthetic",))
    recipe = replace(preset_for("cpu", arm.encoder).training, batch=2 * _SIGNS, epochs=1, precision="bfloat16")
    donor = Donor.untrained(arm.at("donor"), recipe, View(), [""], seed)
    network, weights = donor.network.cpu().train(), list(donor.network.encoder.parameters())
    # Muon learns more than AdamW from each step, but takes only matrices: these share the convolutions' memory.
    matrices = {weight: weight.detach().flatten(1) for weight in weights if weight.ndim == 4}
    decay, others = recipe.weight_decay, [weight for weight in weights if weight.ndim != 4]
    optimisers = (
        torch.optim.Muon(matrices.values(), weight_decay=decay, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=decay, fused=True),
    )
    batches = lessons(_SIGNS, recipe.frames, seed)
    for step, clips in enumerate(islice(batches, steps)):
        network.zero_grad()
        with torch.autocast("cpu", torch.bfloat16):
            loss = lesson_loss(network.parts(clips)[0])
        loss.backward()
        for weight, matrix in matrices.items():
            matrix.grad = weight.grad.flatten(1)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = recipe.rate_at((step + 0.5) / steps)
            optimiser.step()
    network.whiten(islice(batches, _WHITENING_STEPS))
    versions = {"signlab": version("signlab"), "torch": str(torch.__version__)}
    return replace(donor, name="starter", whole_arm=arm, versions=versions)
