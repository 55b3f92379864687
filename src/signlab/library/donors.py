"""Training and loading donors, with no server."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from signlab.app.one_arm import as_steps, changed_name, plan_donor
from signlab.library.progress import progress, warn
from signlab.library.settings import Corpora, as_a_worker, resolved, sources, whole_number
from signlab.models.arms.registry import OwnStep
from signlab.models.corpus.pooling import pooled
from signlab.models.donor import Donor, Phonology, finish_donor, start_donor
from signlab.models.donor.file import is_own_format
from signlab.models.donor.training import Epoch
from signlab.models.errors import InputError


def train_donor(
    corpus: Corpora,
    arm: str = "best",
    *,
    preset: str = "cpu",
    seed: int = 0,
    name: str | None = None,
    targets: Corpora = (),
    split_by: str | dict[str, str] | None = None,
    words: Any = None,
    nodes: Any = None,
    channels: int = 2,
    phonology_table: Phonology | None = None,
    precision: str | None = None,
    threads: int | None = None,
    on_epoch: Callable[[Epoch], Any] | None = None,
    **settings: Any,
) -> Donor:
    """Train the donor that a study would: on the same clips, from the same seed, to the same weights.

    `arm` is a built-in one, and `settings` are what differs from it: any key of an arm (`encoder`, `loss`, `augment`,
    `match`…) or of its training (`epochs`, `rate`…), and `finetune={…}`. A step may be a name or an object.
    A study masks the nodes that any of its corpora lacks. Pass its `targets` to do the same; they are not trained on.
    Several corpora are pooled. `on_epoch` is called with each epoch's number, loss and accuracy.
    """
    if not isinstance(arm, str):
        raise InputError('arm: name a built-in arm, and pass what differs as keywords, such as encoder="stgcn".')
    learnt, tested = sources(corpus, "donor", needed=True), sources(targets, "target")
    keys = {"preset": preset, "precision": precision, "words": words, "nodes": nodes, "channels": channels}
    spec, data, view, notes = plan_donor(learnt, tested, arm, settings, split_by, phonology_table, **keys)
    warn(notes)

    own, (chosen, held_out) = resolved(spec), data.split()
    parts, name = [one.source for one in data.selections], name or changed_name(arm, settings)
    with as_a_worker(threads):
        pool, table = pooled([part.corpus for part in parts]), data.phonology(own.arm)
        donor, training = start_donor(pool, chosen, own.arm, own.training, view, whole_number("seed", seed), table)
        with progress(None, f"Training {name}, seed {seed}", "epoch", total=own.training.epochs) as bar:
            for epoch in training.epochs():
                bar.set_postfix_str(f"loss {epoch.loss:.3g}, accuracy {epoch.accuracy:.0f}%", refresh=False)
                bar.update()
                if on_epoch:
                    on_epoch(epoch)
        donor = finish_donor(donor, training, parts, held_out)
    return replace(donor, name=name, whole_arm=own.arm, finetune=own.finetune)


def load_donor(file: str | PathLike[str], **objects: Any) -> Donor:
    """Read a file of `donor.save` or `signlab donor export`, or a state dict of the official CTR-GCN.

    A file holds no code, so pass again any object that the donor was trained with, as in `encoder=MyEncoder`.
    """
    if not (path := Path(file).expanduser()).is_file():
        raise InputError(f"There is no file {path}.")
    given = {}
    for field, value in objects.items():
        steps = as_steps(field, value if isinstance(value, list | tuple) else [value])
        given[field] = [step.step for step in steps if isinstance(step, OwnStep)]
    with as_a_worker(None):
        donor = Donor.load(path, given) if is_own_format(path) else Donor.from_official(path)
    return replace(donor, name=donor.name or path.stem)
