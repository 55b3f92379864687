"""Checkpoints of the official CTR-GCN repository, whose layers are not fused."""

from collections.abc import Callable, Iterator, Mapping

import torch
from torch import Tensor, nn

from signlab.models.errors import InputError, listing
from signlab.models.networks.ctrgcn import CTRGCN, Block

Pick = Callable[[Tensor], Tensor]


def official_views(encoder: CTRGCN, head: nn.Linear, pick: Pick = Tensor.detach) -> dict[str, Tensor]:
    """Each official key, as a view of the matching part of `pick(tensor)`: the tensor itself, or say its gradient."""
    views = dict([*_layer("data_bn", encoder.data_bn, pick), *_layer("fc", head, pick)])
    for number, block in enumerate(encoder.blocks, start=1):
        assert isinstance(block, Block)
        views |= {f"l{number}.{key}": view for key, view in _block(block, pick)}
    return views


def load_official(encoder: CTRGCN, head: nn.Linear, state: Mapping[str, Tensor]) -> None:
    """Copy an official state dict into the encoder and head. Raises InputError if a key or shape differs."""
    views = official_views(encoder, head)
    if differing := sorted(views.keys() ^ state.keys()):
        raise InputError(f"This is not a CTR-GCN checkpoint: it lacks or adds the keys {listing(differing, 4)}.")
    for key, view in views.items():
        if view.shape != state[key].shape:
            raise InputError(
                f"`{key}` has shape {tuple(state[key].shape)}, where a CTR-GCN for one person's 49 nodes "
                f"has {tuple(view.shape)}."
            )
        view.copy_(torch.as_tensor(state[key]))


def _layer(key: str, layer: nn.Module, pick: Pick, part: slice = slice(None)) -> Iterator[tuple[str, Tensor]]:
    for name, tensor in layer.state_dict(keep_vars=True).items():
        view = pick(tensor)[part] if tensor.ndim else pick(tensor)
        yield f"{key}.{name}", view.mT if view.ndim == 4 else view  # official kernels are (taps, 1)


def _block(block: Block, pick: Pick) -> Iterator[tuple[str, Tensor]]:
    spatial, temporal = block.spatial, block.temporal
    yield "gcn1.PA", pick(spatial.graph)
    yield "gcn1.alpha", pick(spatial.alpha)
    convolutions = [
        *zip(pick(spatial.relate_weight), pick(spatial.relate_bias), strict=True),
        (pick(spatial.value_weight), pick(spatial.value_bias)),
        (pick(spatial.refine_weight), pick(spatial.refine_bias)),
    ]
    for number, (weight, bias) in enumerate(convolutions, start=1):
        for subset in range(3):
            yield f"gcn1.convs.{subset}.conv{number}.weight", weight[subset, :, :, None, None]
            yield f"gcn1.convs.{subset}.conv{number}.bias", bias[subset]
    yield from _layer("gcn1.bn", spatial.norm, pick)
    for branch, last_norm in enumerate(["3.bn", "3.bn", "4", "1"]):
        part = slice(branch * temporal.branch, (branch + 1) * temporal.branch)
        yield from _layer(f"tcn1.branches.{branch}.{last_norm}", temporal.norm, pick, part)
        if branch < 3:
            yield from _layer(f"tcn1.branches.{branch}.0", temporal.reduce, pick, part)
            yield from _layer(f"tcn1.branches.{branch}.1", temporal.reduce_norm, pick, part)
    for key, layer in (("0.3.conv", temporal.near), ("1.3.conv", temporal.far), ("3.0", temporal.point)):
        yield from _layer(f"tcn1.branches.{key}", layer, pick)
    for keys, pair in (
        (["gcn1.down.0", "gcn1.down.1"], spatial.shortcut),
        (["residual.conv", "residual.bn"], block.shortcut),
    ):
        if isinstance(pair, nn.Sequential):
            for key, member in zip(keys, pair, strict=True):
                yield from _layer(key, member, pick)
