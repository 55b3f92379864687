"""A donor as a recogniser uses it: describing examples in PyTorch, and exported with its preprocessing."""

import copy
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import onnx
import torch
from onnxscript.optimizer import fold_constants, remove_unused_nodes
from torch import Tensor, nn

from signlab.models.arms import ARMS, Arm
from signlab.models.clips import Clips
from signlab.models.corpus import Corpus
from signlab.models.corpus.skeleton import NODES
from signlab.models.donor import Donor
from signlab.models.errors import InputError
from signlab.models.recogniser.descriptions import MOST_NUMBERS, PROJECTED_SIZE, Descriptions, principal_axes
from signlab.models.recogniser.graph import JOINTS, OPSET
from signlab.models.recogniser.preprocessing import motion, prepared, shows_a_hand
from signlab.models.recogniser.records import Mirroring

_BATCH = 128  # clips between two reports of progress
_SAMPLE = 512  # clips from which a projection is found


def adapted_arm(donor: Donor, mirroring: Mirroring) -> Arm:
    """A donor does not remember how it is to be matched. One trained for matching is matched as the arm `best` is."""
    match = [step for step in ARMS["best"].match if step != "mirror" and donor.arm.loss == "cosine"]
    if mirroring == "both":
        return replace(donor.arm, dominance="none", match=("mirror", *match))
    return replace(donor.arm, dominance=mirroring, match=tuple(match))


def describe(
    donor: Donor, arm: Arm, corpus: Corpus, advance: Callable[[float], None] = lambda share: None
) -> Descriptions:
    """Embed every clip as the arm matches it, and also as recorded and mirrored. Many clips are projected."""
    clips, match, images = Clips.prepare(corpus, donor.view, arm), {*arm.match, "mirror"}, 1 + ("mirror" in arm.match)
    order = np.random.default_rng(0).permutation(len(corpus))
    batches = np.split(order, np.arange(_BATCH, len(order), _BATCH))

    def embedded(number: int) -> np.ndarray:
        if not np.isfinite(both := donor.describe(clips, batches[number], match)).all():
            raise InputError(
                "The donor gives no numbers for some of these clips: it has diverged, or they are damaged."
            )
        advance((number + 1) / len(batches))
        return both

    sample = [embedded(number) for number in range(min(len(batches), _SAMPLE // _BATCH))]
    (moments, size), basis = sample[0].shape[2:], None
    if len(corpus) * moments * size > MOST_NUMBERS and size > PROJECTED_SIZE:
        basis, size = principal_axes(np.concatenate(sample)), PROJECTED_SIZE
    matched, recorded = (np.empty((len(corpus), *shape, size), np.float32) for shape in ((images, moments), (2,)))
    for number, batch in enumerate(batches):
        both = sample[number] if number < len(sample) else embedded(number)
        if basis is not None:
            both = (both.reshape(-1, len(basis)) @ basis).reshape(*both.shape[:3], size)
        matched[batch], recorded[batch] = both[:, :images], both.mean(axis=2)
    recorded[clips.mirrored] = recorded[clips.mirrored, ::-1]
    moved = donor.network.evaluate(motion, clips, np.arange(len(corpus)))
    return Descriptions(matched, recorded, clips.mirrored, moved, basis)


class _Encoder(nn.Module):
    def __init__(self, donor: Donor, arm: Arm) -> None:
        super().__init__()
        self.network, self.view, self.arm = copy.deepcopy(donor.network).cpu(), donor.view, arm

    def forward(self, landmarks: Tensor, aspect: Tensor) -> tuple[Tensor, ...]:
        clip, flipped = prepared(landmarks, aspect, self.view, self.arm, self.network.frames)
        hand_seen = shows_a_hand(landmarks)
        flipped = (flipped & hand_seen).float()  # a constant could not be an output
        return self.network.describe(clip, self.arm.match)[0], hand_seen, flipped, motion(clip)[0, 0]


@torch.no_grad()
def export(donor: Donor, arm: Arm) -> bytes:
    """An ONNX model from `landmarks` and `aspect` to `graph.JOINTS`."""
    program = torch.onnx.export(
        _Encoder(donor, arm).eval(),
        (torch.ones(37, NODES, donor.view.channels), torch.tensor(1.0)),
        input_names=["landmarks", "aspect"],
        output_names=list(JOINTS),
        dynamic_shapes=({0: "frames"}, None),
        opset_version=OPSET,
        optimize=False,  # slow, and ONNX Runtime does it again when it loads the model
        verbose=False,
    )
    assert program is not None
    fold_constants(program.model)  # ONNX Runtime cannot fold a CastLike, and warns of each
    remove_unused_nodes(program.model)
    return _without_notes(program.model_proto).SerializeToString()


def _without_notes(model: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter's notes hold stack traces, with the paths of this machine."""
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    return model
