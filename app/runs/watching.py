"""Histograms of a PyTorch model's gradients and weights."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

from signlab.app.runs.media import Histogram


def watch(model: Any, prefix: str, kinds: set[str], every: int, log: Callable[[dict], None]) -> Iterator[Any]:
    """The handles of its hooks. They sit on the parameters, so the model can still be copied and pickled."""

    def hook_for(name: str, parameter: Any) -> Callable[[Any], None]:
        passes = count(1)

        def hook(gradient: Any) -> None:
            if next(passes) % every == 0:
                tensors = {"gradients": gradient, "parameters": parameter}
                log({f"{kind}/{prefix}{name}": Histogram(tensors[kind]) for kind in sorted(kinds)})

        hook.__torch_unserializable__ = True  # type: ignore[attr-defined]
        return hook

    for name, parameter in model.named_parameters():
        is_lazy = type(parameter).__name__ == "UninitializedParameter"
        if parameter.requires_grad and not is_lazy and not parameter.is_complex():
            yield parameter.register_hook(hook_for(name, parameter))
