"""The heart of CTR-GCN: project the nodes, build one graph for each subset, channel and clip, and apply them.

The graphs dwarf everything else. A GPU builds them for the whole batch. A CPU takes a few clips at a time, so that
they stay in its cache, and builds them again for the backward pass.

Shapes: rows (clips, nodes, frames, inputs); weight (3, channels, inputs); bias (3, channels); queries and keys
(3, rank, clips, nodes); planes (3, 2, nodes, nodes); mix (3, channels, rank + 2). Graphs are [receiver, sender].
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

_GRAPHS_IN_CACHE = 128  # clips × channels held at once; each takes 10 kB a subset
_ONEDNN = torch.backends.mkldnn.is_available()


def aggregate(
    rows: Tensor, weight: Tensor, bias: Tensor, queries: Tensor, keys: Tensor, planes: Tensor, mix: Tensor
) -> Tensor:
    """(clips, nodes, frames, channels). On a CPU under `torch.export`, plain operators only."""
    if rows.is_cpu and not torch.compiler.is_compiling():
        return _InCache.apply(rows, weight, bias, queries, keys, planes, mix)
    (_, nodes, frames, inputs), channels = rows.shape, mix.shape[1]
    # Tensor cores want multiples of eight. The bias is the weight of a channel of ones, so added nodes send nothing.
    more_nodes, more_inputs, more_planes = (-n % 8 if rows.is_cuda else 0 for n in (nodes, inputs + 1, mix.shape[2]))
    rows = F.pad(F.pad(rows, (0, 1), value=1), (0, more_inputs, 0, 0, 0, more_nodes)).flatten(0, 2).T
    weight = F.pad(torch.cat([weight, bias.unsqueeze(2)], dim=2), (0, more_inputs))
    queries, keys, size = F.pad(queries, (0, more_nodes)), F.pad(keys, (0, more_nodes)), nodes + more_nodes
    planes, mix = F.pad(planes, (0, more_nodes, 0, more_nodes, 0, more_planes)), F.pad(mix, (0, more_planes))
    basis = _basis(queries, keys, planes).flatten(2)
    if rows.is_cuda and torch.is_autocast_enabled("cuda"):
        rows = rows.to(torch.get_autocast_dtype("cuda"))  # once, for all three products
    # A subset at a time: a batch of three very long products would occupy only three of a GPU's processors.
    first, second, third = (
        torch.bmm((m @ b).view(-1, size, size), (w @ rows).view(-1, size, frames))
        for m, b, w in zip(mix.unbind(), basis.unbind(), weight.unbind(), strict=True)
    )
    return (first + second + third).view(channels, -1, size, frames)[:, :, :nodes].permute(1, 2, 3, 0).contiguous()


def _basis(queries: Tensor, keys: Tensor, planes: Tensor) -> Tensor:
    """(3, rank + 2, clips, nodes, nodes): the planes of which every graph is a weighted sum."""
    if torch.is_grad_enabled() or not queries.is_cpu:
        relations = torch.tanh(queries.unsqueeze(4) - keys.unsqueeze(3))
    else:  # the same function, several times faster on a CPU
        relations = (2 * queries.unsqueeze(4) - 2 * keys.unsqueeze(3)).sigmoid_().mul_(2).sub_(1)
    return torch.cat([relations, planes.unsqueeze(2).expand(-1, -1, queries.shape[2], -1, -1).to(relations.dtype)], 1)


def _product(a: Tensor, b: Tensor) -> Tensor:
    """a @ b. oneDNN is twice as fast as the default on AMD processors."""
    if _ONEDNN and a.dtype == torch.float32:
        return torch.ops.mkldnn._linear_pointwise(a, b.T, None, "none", [], "")
    return a @ b


def _values(rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """(3, channels × clips, nodes, frames)."""
    values = _product(weight.flatten(0, 1), rows.flatten(0, 2).T).add_(bias.view(-1, 1))
    return values.view(3, -1, *rows.shape[1:3])


def _parts(clips: int, channels: int) -> list[slice]:
    step = max(1, _GRAPHS_IN_CACHE // channels)
    return [slice(start, start + step) for start in range(0, clips, step)]


class _InCache(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        ctx.save_for_backward(*inputs)
        rows, weight, bias, queries, keys, planes, mix = inputs
        (clips, nodes, frames, _), channels = rows.shape, mix.shape[1]
        output = rows.new_empty(clips, nodes, frames, channels)
        for part in _parts(clips, channels):
            values = _values(rows[part], weight, bias)
            basis = _basis(queries[:, :, part], keys[:, :, part], planes).flatten(2)
            mixed = torch.zeros_like(values[0])
            for subset in range(3):
                mixed.baddbmm_((mix[subset] @ basis[subset]).view(-1, nodes, nodes), values[subset])
            output[part].view(-1, channels).copy_(mixed.view(channels, -1).T)
        return output

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, ...]:
        rows, weight, bias, queries, keys, planes, mix = ctx.saved_tensors
        (clips, nodes, frames, inputs), channels, rank = rows.shape, mix.shape[1], queries.shape[1]
        d_rows, d_queries, d_keys = (a.new_empty(a.shape) for a in (rows, queries, keys))
        d_weight, d_bias, d_planes, d_mix = (a.new_zeros(a.shape) for a in (weight, bias, planes, mix))
        for part in _parts(clips, channels):
            values = _values(rows[part], weight, bias)
            full_basis = _basis(queries[:, :, part], keys[:, :, part], planes)
            basis = full_basis.flatten(2)
            d_mixed = gradients[0][part].reshape(-1, channels).T.contiguous().view(-1, nodes, frames)
            d_values, d_basis = torch.empty_like(values), torch.empty_like(basis)
            for subset in range(3):
                graphs = (mix[subset] @ basis[subset]).view(-1, nodes, nodes)
                torch.bmm(graphs.mT, d_mixed, out=d_values[subset])
                d_graphs = torch.bmm(d_mixed, values[subset].mT, out=graphs).view(channels, -1)
                d_mix[subset].addmm_(d_graphs, basis[subset].T)
                torch.mm(mix[subset].T, d_graphs, out=d_basis[subset])
            d_values = d_values.view(3 * channels, -1)
            d_bias += d_values.sum(dim=1).view_as(bias)
            d_weight += _product(d_values, rows[part].flatten(0, 2)).view_as(weight)
            d_rows[part].view(-1, inputs).copy_(_product(weight.flatten(0, 1).T.contiguous(), d_values).T)
            d_basis = d_basis.view_as(full_basis)
            d_planes += d_basis[:, rank:].sum(dim=2)
            d_relations = torch.ops.aten.tanh_backward(d_basis[:, :rank], full_basis[:, :rank])
            d_queries[:, :, part], d_keys[:, :, part] = d_relations.sum(dim=4), -d_relations.sum(dim=3)
        return d_rows, d_weight, d_bias, d_queries, d_keys, d_planes, d_mix
