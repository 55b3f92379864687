"""Keyword arguments as a study's spec, so that a notebook, `donor train` and a study check and resolve them alike."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

from signlab.app.validation import parse
from signlab.models.arms import Arm
from signlab.models.arms.registry import OwnStep
from signlab.models.errors import InputError, choices
from signlab.models.measures import NamedCorpus
from signlab.models.recipes import View
from signlab.models.transfer.planning.donors import DonorData
from signlab.models.transfer.planning.selection import Selection, refuse_shared_clips, select, shared_view
from signlab.models.transfer.spec import StudySpec, TrainingSpec

ARM = "notebook"  # the name of the one arm in a spec made here
AS_KEYWORD = r'split_by={"\1": "\2"}'  # \1 is the corpus, and \2 the way to split it
AS_SETTING = r"the setting split_by=\2 (on the command line, --split-by \2)"
_STEPS = ("dominance", "augment", "features", "encoder", "loss", "match")


def plan_donor(
    learnt: Mapping[str, NamedCorpus],
    tested: Mapping[str, NamedCorpus],
    arm: str,
    settings: Mapping[str, Any],
    split_by: str | dict[str, str] | None = None,
    phonology_table: Mapping[str, Mapping[str, str]] | None = None,
    advice: str = AS_KEYWORD,
    **keys: Any,
) -> tuple[StudySpec, DonorData, View, list[str]]:
    """The spec, clips, view and notes of the donor that a study with the targets `tested` would train."""
    if both := learnt.keys() & tested.keys():
        raise InputError(f"targets: '{min(both)}' is also the name of the donor corpus.")
    if not isinstance(split_by, dict):
        split_by = dict.fromkeys(learnt, split_by or "signer")
    spec = one_arm_spec(
        {"base": arm, **arm_keys(settings)},
        list(learnt),
        donor=list(learnt),
        targets=list(tested or learnt),
        split_by=dict.fromkeys(tested, "clip") | split_by,  # a target is not split here
        phonology=phonology_table,
        **keys,
    )
    selections = {name: selected(spec, source, advice) for name, source in {**learnt, **tested}.items()}
    for ours, theirs in product(learnt, tested):
        refuse_shared_clips(selections[ours], selections[theirs])
    view, notes = shared_view(spec, list(selections.values()))
    data = DonorData([selections[name] for name in learnt], spec.phonology)
    return spec, data, view, [*notes, *(note for one in data.selections for note in one.notes), *data.notes()]


def selected(spec: StudySpec, source: NamedCorpus, advice: str = AS_KEYWORD) -> Selection:
    """`select`, with its advice on `split_by` in this form in place of TOML."""
    try:
        return select(spec, source)
    except InputError as error:
        raise InputError(re.sub(r'split_by = \{ "(.*?)" = "(.*?)" \}', advice, str(error))) from None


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
            if field == "augment":  # its name seeds its generator, so spell it as its entry point would be
                name = name.replace("_", "-")
            while name in map(str, steps):
                name += "+"
            step = OwnStep(name, _as_augmentation(name, step) if field == "augment" else step)
        steps.append(step)
    return steps if isinstance(value, list | tuple) else steps[0]


def _as_augmentation(name: str, step: Callable[..., Any]) -> Callable[..., Any]:
    """An augmentation may take x alone. PyTorch's own generator, which it then draws from, is seeded every epoch."""
    parameters = (
        () if inspect.isbuiltin(step) else inspect.signature(getattr(step, "forward", step)).parameters.values()
    )
    takes_generator = sum(p.default is p.empty for p in parameters) > 1

    def augmented(x: Any, generator: Any) -> Any:
        changed = step(x, generator) if takes_generator else step(x)
        if type(changed) is not type(x) or changed.ndim != 4 or changed.shape[::2] != x.shape[::2]:
            got = f"{type(changed).__name__} {tuple(getattr(changed, 'shape', ())) or ''}".strip()
            raise InputError(f"augment: '{name}' must give a tensor like its input, {tuple(x.shape)}, not a {got}.")
        return changed

    return augmented


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, tuple | range) else getattr(value, "tolist", lambda: value)()


def changed_name(name: str, settings: Mapping[str, Any]) -> str:
    """A name for an arm that says what was changed in it: "best (epochs=20)"."""

    def shown(field: str, value: Any) -> str:
        steps = as_steps(field, value)
        return "+".join(map(str, steps)) or "none" if isinstance(steps, list | tuple) else str(steps)

    changes = ", ".join(f"{field}={shown(field, value)}" for field, value in sorted(settings.items()))
    return f"{name} ({changes})"[:200] if changes else name
