"""A trained network as a detector, with all it needs to read a new video or transcript."""

import json
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import torch

from signlab.models.errors import InputError
from signlab.models.topics import flops
from signlab.models.topics.detector import Arrays, Attention, Detector, Sample
from signlab.models.topics.networks import Network, Shape, build
from signlab.models.topics.pieces import Pieces
from signlab.models.topics.settings import NetworkSettings
from signlab.models.topics.training import padded

MOST_STRETCHES = 400  # of attention, so that an answer stays small however long the video


@dataclass(frozen=True, eq=False)
class NeuralDetector(Detector):
    """A trained network and, for transcripts, its vocabulary."""

    architecture: str
    shape: Shape
    settings: NetworkSettings
    network: Network
    pieces: Pieces | None = None

    def _batch(self, sample: Sample) -> tuple[torch.Tensor, torch.Tensor]:
        if isinstance(sample, str):
            assert self.pieces is not None
            sample = self.pieces.encode(sample)
        elif sample.shape[1] != self.shape.inputs:
            raise InputError(f"The detector takes features {self.shape.inputs} wide; these are {sample.shape[1]} wide.")
        return padded([sample], next(self.network.parameters()).device)

    @torch.no_grad()
    def scores(self, sample: Sample) -> np.ndarray:
        """(topics,) probabilities."""
        return self.network.eval()(*self._batch(sample))[0].softmax(0).cpu().numpy()

    @torch.no_grad()
    def attention(self, sample: Sample) -> Attention:
        """Over a transcript's words, or over equal stretches of a video."""
        weights = self.network.eval().attention(*self._batch(sample))[0].cpu().numpy()
        count = min(len(weights), MOST_STRETCHES)
        if isinstance(sample, str) and self.pieces is not None:
            return _by_words(weights, self.pieces.spell(sample))
        # Cutting the running total gives stretches of exactly equal length.
        total = np.interp(np.linspace(0, len(weights), count + 1), np.arange(len(weights) + 1), [0, *weights.cumsum()])
        return Attention(np.diff(total).round(6).tolist())

    def parameters(self) -> int:
        """The number of the network's parameters."""
        return flops.parameters(self.network)

    def flops(self, sample: Sample) -> int:
        """Counted on a CPU, for an input of the sample's length."""
        steps = int(self._batch(sample)[1])
        return flops.flops(build(self.architecture, self.shape, self.settings), self.shape, steps)

    def to_arrays(self) -> Arrays:
        """All that `from_arrays` needs."""
        arrays = {f"weights/{name}": value.cpu().numpy() for name, value in self.network.state_dict().items()}
        arrays["design"] = np.array(json.dumps([self.architecture, asdict(self.shape), asdict(self.settings)]))
        if self.pieces is not None:
            arrays["pieces"] = np.frombuffer(self.pieces.model, np.uint8)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, device: str = "cpu") -> Self:
        """The detector that `to_arrays` saved."""
        architecture, shape, settings = json.loads(str(arrays["design"]))
        shape, settings = Shape(**shape), NetworkSettings(**settings)
        network = build(architecture, shape, settings)
        network.load_state_dict({name: torch.from_numpy(arrays[f"weights/{name}"]) for name in network.state_dict()})
        pieces = Pieces(arrays["pieces"].tobytes()) if "pieces" in arrays else None
        return cls(architecture, shape, settings, network.to(device), pieces)


def _by_words(weights: np.ndarray, pieces: list[str]) -> Attention:
    """Pieces joined into words, or into runs of words where the transcript is long."""
    starts = [i for i, piece in enumerate(pieces) if i == 0 or piece.startswith(" ")]
    starts = starts[:: -(-len(starts) // (5 * MOST_STRETCHES))]
    text = ["".join(pieces[a:b]) for a, b in zip(starts, [*starts[1:], len(pieces)], strict=True)]
    return Attention(np.add.reduceat(weights.astype(float), starts).round(6).tolist(), text)
