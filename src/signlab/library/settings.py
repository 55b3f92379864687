"""Keyword arguments as a study's spec, so that a notebook and a study check and resolve them alike."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from signlab.app import devices
from signlab.app.cli.client import read_settings
from signlab.app.validation import parse
from signlab.library.corpora import measured
from signlab.models.arms import Arm
from signlab.models.arms.registry import OwnStep
from signlab.models.corpus import Corpus
from signlab.models.errors import InputError, choices
from signlab.models.measures import NamedCorpus
from signlab.models.recipes import Preset
from signlab.models.transfer.planning.selection import Selection, select
from signlab.models.transfer.spec import StudySpec, TrainingSpec

Corpora = Corpus | Sequence[Corpus] | Mapping[str, Corpus]

ARM = "notebook"  # the name of the one arm in a spec made here
_STEPS = ("dominance", "augment", "features", "encoder", "loss", "match")


def sources(corpora: Corpora, role: str) -> dict[str, NamedCorpus]:
    """By name: the one given, else the corpus's own, else its role."""
    if not isinstance(corpora, Mapping):
        several = corpora if isinstance(corpora, list | tuple) else [corpora]
        corpora = {getattr(corpus, "name", role): corpus for corpus in several}
        if len(corpora) < len(several):
            raise InputError(f'Two corpora have the same name. Pass them as a dict: {{"{role}": corpus, …}}.')
    return {name: measured(corpus, name) for name, corpus in corpora.items()}


def one_arm_spec(arm: Mapping[str, Any], corpora: Sequence[str], **keys: Any) -> StudySpec:
    """A spec whose only arm is ARM. A key that a spec gives by corpus may be one value here, for all `corpora`."""
    keys = {key: _listed(value) for key, value in keys.items() if value is not None}
    for key in keys.keys() & {"split_by", "test_signers", "words"}:
        if not isinstance(keys[key], Mapping):
            keys[key] = dict.fromkeys(corpora, keys[key])
    try:
        return parse(StudySpec, {"arms": [ARM], "arm": {ARM: arm}, **keys})
    except InputError as error:
        message = str(error).replace(f"arm.{ARM}.base", "arm").replace(f"arm.{ARM}.training.", "")
        raise InputError(message.replace(f"arm.{ARM}.", "").replace(f"arm.{ARM}: ", "")) from None


def selected(spec: StudySpec, source: NamedCorpus) -> Selection:
    """`select`, with its advice on `split_by` in Python in place of TOML."""
    try:
        return select(spec, source)
    except InputError as error:
        raise InputError(re.sub(r'split_by = \{ (".*?") = (".*?") \}', r"split_by={\1: \2}", str(error))) from None


def arm_keys(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Flat keywords as an arm of a spec: the recipe's go under `training`, and objects become steps."""
    known = [*Arm.__dataclass_fields__, *TrainingSpec.model_fields, "finetune"]
    for key in settings.keys() - set(known):
        raise InputError(f"{key}: there is no such setting. {choices(key, known)}")
    training = {key: value for key, value in settings.items() if key in TrainingSpec.model_fields}
    own = {key: as_steps(key, value) for key, value in settings.items() if key not in training}
    return own | {"training": training}


def as_steps(field: str, value: Any) -> Any:
    """The value of an arm's field, with each object in it as an `OwnStep` of a name of its own."""
    if field not in _STEPS:
        return value
    steps: list[Any] = []
    for step in value if isinstance(value, list | tuple) else [value]:
        if callable(step):
            name = getattr(step, "__name__", type(step).__name__).strip("<>")
            while name in map(str, steps):
                name += "+"
            step = OwnStep(name, _with_generator(step) if field == "augment" else step)
        steps.append(step)
    return steps if isinstance(value, list | tuple) else steps[0]


def _with_generator(step: Callable[..., Any]) -> Callable[..., Any]:
    """An augmentation may take x alone. PyTorch's own generator, which it then draws from, is seeded every epoch."""
    parameters = inspect.signature(getattr(step, "forward", step)).parameters.values()
    return step if sum(p.default is p.empty for p in parameters) > 1 else lambda x, generator: step(x)


def whole_number(name: str, value: Any) -> int:
    """As Python's own int: NumPy's would seed other random streams."""
    if not isinstance(value, Integral) or value < 0:
        raise InputError(f"{name}: should be a whole number from 0, not {value!r}.")
    return int(value)


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, tuple | range) else getattr(value, "tolist", lambda: value)()


def changed_name(name: str, settings: Mapping[str, Any]) -> str:
    """A name for an arm that says what was changed in it: "best (epochs=20)"."""

    def shown(field: str, value: Any) -> str:
        steps = as_steps(field, value)
        return "+".join(map(str, steps)) or "none" if isinstance(steps, list | tuple) else str(steps)

    changes = ", ".join(f"{field}={shown(field, value)}" for field, value in sorted(settings.items()))
    return f"{name} ({changes})"[:200] if changes else name


def recipes(spec: StudySpec) -> Preset:
    """The recipes of ARM, with the micro-batch and precision that a study on this machine would give them."""
    slots = devices.gpus() or [devices.cpu(read_settings())]
    fitted = spec.recipes(ARM, min(slot.memory for slot in slots))
    precision = spec.precision or ("bfloat16" if torch.cuda.is_available() else "float32")
    return Preset(replace(fitted.training, precision=precision), replace(fitted.finetune, precision=precision))


@contextmanager
def as_a_worker(threads: int | None) -> Iterator[None]:
    """PyTorch and NumPy on a worker's number of threads, unless another is given, since it decides the rounding.

    The caller's thread counts and PyTorch's random state are put back afterwards.
    """
    threads = read_settings(**({} if threads is None else {"threads": threads})).threads
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with threadpool_limits(threads, "blas"), torch.random.fork_rng(range(torch.cuda.device_count())):
            yield
    finally:
        torch.set_num_threads(before)
