"""A donor as a recogniser uses it: describing examples in PyTorch, and exported with its preprocessing."""

import copy
from dataclasses import dataclass, replace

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
from signlab.models.recogniser.graph import OPSET
from signlab.models.recogniser.preprocessing import prepared, shows_a_hand
from signlab.models.recogniser.records import Mirroring


@dataclass(frozen=True, eq=False)
class Descriptions:
    """A donor's embeddings of a recogniser's examples."""

    matched: np.ndarray  # (clips, images, moments, size), for `signlab.models.fewshot.matching`
    recorded: np.ndarray  # (clips, 2, size): as recorded and in a mirror, whatever the arm's rule did


def adapted_arm(donor: Donor, mirroring: Mirroring) -> Arm:
    """A donor does not remember how it is to be matched. One trained for matching is matched as the arm `best` is."""
    match = [step for step in ARMS["best"].match if step != "mirror" and donor.arm.loss == "cosine"]
    if mirroring == "both":
        return replace(donor.arm, dominance="none", match=("mirror", *match))
    return replace(donor.arm, dominance=mirroring, match=tuple(match))


def describe(donor: Donor, arm: Arm, corpus: Corpus) -> Descriptions:
    """Embed every clip as the arm matches it, and also as recorded and mirrored."""
    clips, each = Clips.prepare(corpus, donor.view, arm), np.arange(len(corpus))
    both = donor.describe(clips, each, {*arm.match, "mirror"})
    recorded = both.mean(axis=2)
    recorded[clips.mirrored] = recorded[clips.mirrored, ::-1]
    return Descriptions(both if "mirror" in arm.match else both[:, :1], recorded)


class _Encoder(nn.Module):
    def __init__(self, donor: Donor, arm: Arm) -> None:
        super().__init__()
        self.network, self.view, self.arm = copy.deepcopy(donor.network).cpu(), donor.view, arm

    def forward(self, landmarks: Tensor, aspect: Tensor) -> tuple[Tensor, Tensor]:
        clip = prepared(landmarks, aspect, self.view, self.arm, self.network.frames)
        return self.network.describe(clip, self.arm.match)[0], shows_a_hand(landmarks)


@torch.no_grad()
def export(donor: Donor, arm: Arm) -> bytes:
    """An ONNX model from `landmarks` and `aspect` to `description` (images, moments, size) and `hand_seen`."""
    program = torch.onnx.export(
        _Encoder(donor, arm).eval(),
        (torch.ones(37, NODES, donor.view.channels), torch.tensor(1.0)),
        input_names=["landmarks", "aspect"],
        output_names=["description", "hand_seen"],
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
