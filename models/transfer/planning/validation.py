"""The clips on which a search judges its trials. No signer of them is ever tested in the same study."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from signlab.models.audit.training_clips import TrainingClips
from signlab.models.corpus.splits import TARGET_FOLDS, choose_split
from signlab.models.errors import InputError
from signlab.models.fewshot.episodes import Episode, draw_episodes
from signlab.models.transfer.planning.plan import Validation
from signlab.models.transfer.planning.selection import Selection
from signlab.models.transfer.planning.targets import episode_key
from signlab.models.transfer.spec import StudySpec

# Of validation episodes, by method. Prototypes cost next to nothing, and each episode of fine-tuning is a training.
EVAL_SEEDS = {"prototype": 12, "finetune": 3}


@dataclass
class DrawnValidation:
    """Each corpus's part in the validation, the episodes that they name, and notes for the report."""

    parts: list[Validation] = field(default_factory=list)
    episodes: dict[str, Episode] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def with_fixed_test(target: Selection, shots: int) -> Selection:
    """The target with one set of test signers for all evaluation seeds, so that the others can validate."""
    return replace(target, pool=replace(target.pool, fixed_test=choose_split(target.pool, shots, TARGET_FOLDS, 0)))


def draw_validation(spec: StudySpec, selections: Mapping[str, Selection]) -> DrawnValidation:
    """Episodes from the spec's `validation` corpora, or else from the targets' clips that are never tested."""
    drawn, shots = DrawnValidation(), sorted(spec.shots)
    targets, donors = ([selections[name] for name in names] for names in (spec.targets, spec.donor_corpora))
    for name in spec.validation or spec.targets:
        selection = selections[name]
        pool, unit = selection.pool.where(_unseen(selection, targets, donors)), selection.use.split_by
        if name in spec.targets:
            pool = replace(pool, fixed_test=None)
        by_seed = (
            [draw_episodes(pool, shots, seed) for seed in range(max(EVAL_SEEDS.values()))] if pool.clips.size else []
        )
        if not (by_seed := [episodes for episodes in by_seed if len(episodes[0].words) >= 2]):
            problem = f"without the tested signers, {name} has too few clips for episodes of k = {shots[-1]}"
            if spec.validation:
                raise InputError(f"validation: {problem}. Name another corpus, or lower `shots`.")
            drawn.notes.append(f"No trial is judged on {name}: {problem}.")
            continue
        keyed = [{episode_key(selection.use, episode): episode for episode in episodes} for episodes in by_seed]
        drawn.episodes |= {key: episode for episodes in keyed for key, episode in episodes.items()}
        signers = [] if unit == "clip" else np.unique(pool.group).tolist()
        drawn.parts.append(Validation(corpus=selection.use, signers=signers, episodes=list(map(list, keyed))))
        if spec.validation and (left_out := len(selection.pool.clips) - len(pool.clips)):
            drawn.notes.append(
                f"{name}: {left_out} clips judge no trial: a donor corpus has them, or their signers may be tested."
            )
    if not drawn.parts:
        raise InputError(
            "validation: a search needs signers who are never tested, and no target has enough: each needs three, with "
            f'clips for k = {shots[-1]}. Name a corpus to judge the trials on, as validation = ["NAME"].'
        )
    if not spec.validation:
        drawn.notes += [_fixed_test_note(target) for target in targets if not _has_own_test(spec, target)]
    return drawn


def _has_own_test(spec: StudySpec, target: Selection) -> bool:
    return target.use.name in spec.test_signers or target.use.split_by == "official"


def _fixed_test_note(target: Selection) -> str:
    """It names the signers, since `test_signers` is how a notebook or a joining run meets the same episodes."""
    name, unit, tested = target.use.name, target.use.split_by, np.unique(target.pool.group[target.pool.fixed_test])
    named = "" if unit == "clip" else f", as with test_signers = {json.dumps(tested.tolist(), ensure_ascii=False)}"
    return (
        f"{name}: every evaluation seed tests the same {unit}s{named}, so that the others can judge a search's trials. "
        "To test all in turn, name other corpora under `validation`."
    )


def _unseen(selection: Selection, targets: Sequence[Selection], donors: Sequence[Selection]) -> np.ndarray:
    """A mask of the selection's pool: not a donor's clip, nor a clip or a signer that any target tests."""
    corpus, fingerprint = selection.source.corpus, selection.source.measures.fingerprint
    barred, nothing = np.zeros(len(corpus), bool), np.zeros(0, int)
    for donor in donors:
        barred |= TrainingClips.of(donor.source, donor.pool.clips, nothing).overlap(corpus, fingerprint).clips
    for target in targets:
        pool = target.pool
        tested = pool.clips if pool.fixed_test is None else pool.clips[pool.fixed_test]
        overlap = TrainingClips.of(target.source, tested, nothing).overlap(corpus, fingerprint)
        barred |= overlap.clips | overlap.signers
        if target is selection:
            barred[tested] = True
    return ~barred[selection.pool.clips]
