"""Heads and their losses. Inputs are an encoder's parts: see `Classifier.parts`.

Where there are two sides, the second changes sign in a mirror. A clip then counts as it is or mirrored, whichever
fits better, so left-handed signers need not be found first.
"""

import copy
import inspect
import math
from collections.abc import Callable
from itertools import takewhile

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from signlab.models.errors import InputError
from signlab.models.recipes import DRIFT, EncoderTraits

_LESSON_SCALE, _PAIR_SCALE = 16, 20  # from cosines to logits
_SMOOTHING = 0.1
_PAIR_SIZE = 48


def unit(parts: Tensor) -> Tensor:
    """(..., sides, size) at length 1."""
    return parts * (parts.square().sum(dim=(-2, -1), keepdim=True) + 1e-12).rsqrt()


class Head(nn.Module):
    """One output a word, and the loss that trains it. It is built as `Head(words, members, sides, size)`.

    `forward` maps (clips, members, sides, size) to logits (clips, words). If a head has `start_from`, as `CosineHead`
    does, fine-tuning first calls it with the support clips.
    """

    def loss(self, whole: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        """The mean loss and the logits."""
        logits = self(whole)
        return F.cross_entropy(logits, words), logits


class SoftmaxHead(nn.Linear, Head):
    """The loss `softmax`: a linear layer under cross-entropy."""

    def __init__(self, words: int, members: int, sides: int, size: int) -> None:
        super().__init__(members * sides * size, words)
        nn.init.normal_(self.weight, 0, math.sqrt(2 / words))

    def forward(self, whole: Tensor) -> Tensor:
        """(clips, words) logits."""
        return super().forward(whole.flatten(1))


class CriterionHead(SoftmaxHead):
    """A linear layer under a user's loss, whose parameters say what it takes: `embeddings`, `logits` or both.

    The labels come after them. PyTorch's own losses call the logits `input`.
    """

    def __init__(self, criterion: Callable[..., Tensor], words: int, members: int, sides: int, size: int) -> None:
        super().__init__(words, members, sides, size)
        self.criterion = copy.deepcopy(criterion)  # a module's weights are trained too
        names = inspect.signature(getattr(criterion, "forward", criterion)).parameters
        self.takes = list(takewhile(("embeddings", "logits", "input").__contains__, names))
        if not self.takes or inspect.isclass(criterion):
            raise InputError(
                "loss: give a function or module with the parameters (embeddings, labels), (logits, labels) or "
                "(embeddings, logits, labels), or a subclass of signlab.models.donor.losses.Head."
            )

    def loss(self, whole: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        """Under a loss of embeddings alone, the layer learns to read them and has no effect on them."""
        probe = self.takes == ["embeddings"]
        logits = self(whole.detach() if probe else whole)
        loss = self.criterion(*(whole.flatten(1) if name == "embeddings" else logits for name in self.takes), words)
        if not torch.is_tensor(loss):
            raise InputError(f"loss: it must give a tensor, not a {type(loss).__name__}.")
        return (loss.mean() + F.cross_entropy(logits, words) if probe else loss.mean()), logits


class ClassCentres(nn.Module):
    """One direction a word. Each side is a tensor of its own, since splitting one costs as much as the product."""

    def __init__(self, words: int, sides: int, size: int) -> None:
        super().__init__()
        self.sides = nn.ParameterList(0.05 * torch.randn(words, size) for _ in range(sides))

    def forward(self, whole: Tensor, scale: float) -> Tensor:
        """(clips, sides, size) -> logits (clips, words)."""
        clips = (scale * unit(whole)).unbind(dim=1)
        even, *odd = (F.linear(x, centres) for x, centres in zip(clips, self.sides, strict=True))
        squares = torch.stack([centres.norm(dim=1) for centres in self.sides]).square().sum(dim=0)
        return (even + odd[0].abs() if odd else even) * (squares + 1e-12).rsqrt()


class CosineHead(Head):
    """The loss `cosine`: cross-entropy of the scaled cosines with one direction a word, for each member."""

    scale: float = EncoderTraits.cosine_scale

    def __init__(self, words: int, members: int, sides: int, size: int) -> None:
        super().__init__()
        self.members = nn.ModuleList(ClassCentres(words, sides, size) for _ in range(members))

    def _by_member(self, whole: Tensor) -> list[Tensor]:
        return [centres(x, self.scale) for x, centres in zip(whole.unbind(dim=1), self.members, strict=True)]

    def forward(self, whole: Tensor) -> Tensor:
        """(clips, members, sides, size) -> the members' mean logits (clips, words)."""
        return torch.stack(self._by_member(whole)).mean(dim=0)

    def loss(self, whole: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        """The mean loss and the logits. Each member has its own loss, so that none leans on another."""
        losses, total = [], torch.zeros((), device=whole.device)
        for logits in self._by_member(whole):
            losses.append(F.cross_entropy(logits, words, label_smoothing=_SMOOTHING))
            total = total + logits.detach()
        return torch.stack(losses).mean(), total / len(losses)

    @torch.no_grad()
    def start_from(self, examples: Tensor) -> None:
        """Put each word at its prototype. `examples` is (words, k, members, sides, size)."""
        examples = unit(examples)
        odd = examples[:, :, :, 1:]
        odd *= torch.where((odd * odd[:, :1]).sum(dim=(2, 3, 4), keepdim=True) < 0, -1, 1)  # turned like the first
        for centres, prototypes in zip(
            self.parameters(), examples.mean(dim=1).flatten(1, 2).unbind(dim=1), strict=True
        ):
            centres.copy_(prototypes)


def lesson_loss(whole: Tensor) -> Tensor:
    """Each synthetic clip must pick the other clip of its sign, its neighbour, out of the lesson, by each member."""
    clips = unit(whole.float()).permute(2, 1, 0, 3)  # (sides, members, clips, size)
    even, *odd = (clips @ clips.mT).float()
    each = torch.arange(len(whole), device=whole.device)
    logits = (_LESSON_SCALE * (even + odd[0].abs() if odd else even)).masked_fill(each[:, None] == each, -torch.inf)
    return F.cross_entropy(logits.flatten(0, 1), (each ^ 1).repeat(len(logits)))


class PairLoss(nn.Module):
    """Each clip must pick its partner, another clip of its word, out of the batch, by aligned moments."""

    def __init__(self, members: int, size: int) -> None:
        super().__init__()
        self.project = nn.ModuleList(nn.Linear(size, _PAIR_SIZE, bias=False) for _ in range(members))

    def forward(self, moments: Tensor, words: Tensor) -> Tensor:
        """`moments` is (clips, moments, members, sides, size), with partners next to each other."""
        pairs, steps = len(words) // 2, moments.shape[1]
        same = (words[0::2][:pairs, None] == words[1::2]).float()
        time = torch.arange(steps, device=words.device) / steps
        drift = DRIFT * (time[:, None] - time)[:, None, :, None] ** 2
        losses = []
        for member, project in zip(moments.unbind(dim=2), self.project, strict=True):
            projected = unit(project(member)).permute(2, 1, 0, 3)  # (sides, moments, clips, size)
            a, b = projected[:, :, 0::2][:, :, :pairs].flatten(1, 2), projected[:, :, 1::2].flatten(1, 2)
            even, *odd = (a @ b.mT).view(-1, steps, pairs, steps, pairs)
            # Choosing the mirror image once for a pair, not for each moment, is what matching does too.
            cosines = even + odd[0] * odd[0].detach().sum(dim=(0, 2), keepdim=True).sign() if odd else even
            cosines = cosines - drift
            logits = _PAIR_SCALE * (cosines.max(dim=0).values.mean(dim=1) + cosines.max(dim=2).values.mean(dim=0)) / 2
            for scores, truth in ((logits, same), (logits.T, same.T)):
                losses.append(F.cross_entropy(scores, truth / truth.sum(dim=1, keepdim=True).clamp(min=1)))
        return torch.stack(losses).mean()
