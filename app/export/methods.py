"""A methods paragraph, from the settings that a study really ran with."""

from dataclasses import asdict, replace
from typing import Any

from signlab.models.arms import Arm
from signlab.models.corpus.skeleton import NODES
from signlab.models.recipes import Recipe
from signlab.models.transfer.planning.plan import ArmPlan, CorpusUse, Plan
from signlab.models.transfer.report.results import Results
from signlab.models.transfer.report.text import joined, method_name

_RULES = {
    "motion": "clips whose left-hand motion exceeded {:g} times the right hand's",
    "tracked-motion": "clips whose left-hand motion between tracked frames exceeded {:g} times the right hand's",
    "always": "every clip",
}
_STAGES = {"donor": "in donor training", "adaptation": "at adaptation"}
_ENCODERS = {"ctrgcn": "CTR-GCN", "stgcn": "ST-GCN"}
_OPTIMISERS = {"sgd": "SGD with Nesterov momentum 0.9", "adamw": "AdamW"}
_SCHEDULES = {"step": "divided by ten at 54% and 85% of training", "cosine": "with cosine decay"}
_STATISTICS = (
    "A gain is the difference of donor-level means from {baseline}. Its interval holds for these targets and signers, "
    "and combines the variance over donors with that over evaluation seeds within each target. The gain over all "
    "targets is the planned test; the others are Bonferroni-corrected."
)


def methods_paragraph(results: Results) -> str:
    plan = results.plan
    counts = [f"{sum(d.arm == arm and d.size == 1 for d in plan.donors)} {arm}" for arm in plan.arms]
    seeds = len({episode.eval_seed for episode in plan.episodes})
    sentences = [
        "The data are synthetic." * plan.synthetic,
        *_inputs(plan),
        f"We compared {joined(counts)} donors" + (f", trained on {_corpus(plan.donor)}." if plan.donor else "."),
        *(_arm(plan, name) for name in plan.settings),
        f"Donors were adapted by {joined([method_name(method) for method in plan.methods])} to "
        f"{joined([_corpus(use) for use in plan.targets])}, with k = {joined([str(k) for k in results.shots])} support "
        f"clips a word and {seeds} evaluation seed{'s' * (seeds > 1)}. Every donor met the same episodes.",
        *_adaptation(plan),
        _STATISTICS.format(baseline=plan.arms[0]) * (len(plan.arms) > 1),
        *_software(results),
    ]
    return " ".join(filter(None, sentences))


def _corpus(use: CorpusUse) -> str:
    if not use.version:
        return use.name
    split = "its official split" if use.split_by == "official" else f"split by {use.split_by}"
    mark = "" if use.signer_disjoint else ", not signer-disjoint"
    return f"{use.name} ({use.clips} clips of {use.words} words, {split}{mark})"


def _inputs(plan: Plan) -> list[str]:
    if not (view := plan.view):
        return []
    anchor = (
        "centred on the shoulders and scaled by their width" if view.shoulders else "centred and scaled by the hands"
    )
    return [
        f"Skeletons of {len(view.nodes)} of {NODES} nodes in {view.channels} dimensions were corrected for aspect "
        f"ratio, {anchor}."
    ]


def _fitting(recipe: Recipe) -> str:
    parts = f" (in parts of {recipe.micro_batch})" * (recipe.micro_batch < recipe.batch)
    return (
        f"{recipe.epochs} epochs of {_OPTIMISERS[recipe.optimiser]}, batch {recipe.batch}{parts}, weight decay "
        f"{recipe.weight_decay:g} and a rate of {recipe.rate:g} after warm-up, {_SCHEDULES[recipe.schedule]}"
    )


def _arm(plan: Plan, name: str) -> str:
    """The baseline in full, and any other arm by what it changes."""
    own, base = plan.settings[name], plan.settings[plan.arms[0]]
    imported = all(donor.clips is None for donor in plan.donors if donor.arm == name)
    if name != plan.arms[0]:
        changes = [*["used imported checkpoints"] * imported, *_changes(own, base)]
        return f"In the arm {name}, we {joined(changes) or 'changed nothing'}."
    recipe = own.training
    unsaid: dict[str, Any] = {"members": Recipe.members, "freeze_norm": Recipe.freeze_norm}
    plain = ArmPlan(
        arm=Arm(encoder=own.arm.encoder), training=replace(recipe, **unsaid), finetune=replace(own.finetune, **unsaid)
    )
    window = f"{recipe.crop:.0%} of a clip" + f" and {recipe.crop_frames} frames" * (recipe.crop_frames > 1)
    network = (
        "imported CTR-GCN checkpoints"
        if imported
        else f"{_ENCODERS.get(own.arm.encoder, own.arm.encoder)} (width {recipe.width}, {recipe.blocks} blocks, "
        f"{recipe.frames} frames), trained for {_fitting(recipe)}, on random windows of at least {window}, "
        f"rotated by up to {recipe.rotate:g} rad"
    )
    extra = _changes(own, plain)
    return f"The baseline, {name}, used {network}." + f" There we {joined(extra)}." * bool(extra)


def _changes(own: ArmPlan, base: ArmPlan) -> list[str]:
    arm, changes = own.arm, []
    mirroring = ("dominance", "threshold", "mirror_at")
    if any(getattr(arm, key) != getattr(base.arm, key) for key in mirroring):
        which = _RULES.get(arm.dominance, "").format(arm.threshold) or f"the clips picked by the rule {arm.dominance}"
        where = joined([_STAGES[stage] for stage in arm.mirror_at])
        changes.append("mirrored no clip" if arm.dominance == "none" else f"mirrored {which} {where}")
    for part, prefix in (("arm", ""), ("training", "donor "), ("finetune", "fine-tuning ")):
        theirs = asdict(getattr(base, part))
        for key, value in asdict(getattr(own, part)).items():
            if value != theirs[key] and key not in mirroring:
                shown = ", ".join(value) or "none" if isinstance(value, tuple) else value
                changes.append(f"set {prefix}{key.replace('_', ' ')} to {shown}")
    return changes


def _adaptation(plan: Plan) -> list[str]:
    if not plan.settings:
        return []
    sizes = sorted({f"{donor.size:.0%}" for donor in plan.donors if donor.size < 1})
    return [
        f"Fine-tuning trained every weight under a new head, for {_fitting(plan.settings[plan.arms[0]].finetune)}."
        * ("finetune" in plan.methods),
        "A prototype is a word's mean support embedding, matched by cosine." * ("prototype" in plan.methods),
        f"Smaller donors learnt from nested samples of {joined(sizes)} of each word's clips." * bool(sizes),
        *(
            f"The audit kept clips with both hands tracked in at least {audit.tracked:.0%} of their frames, beside a "
            "random subset with as many clips of each word."
            for audit in plan.audits[:1]
        ),
    ]


def _software(results: Results) -> list[str]:
    used = [result.environment for result in results.jobs.values() if "torch" in result.environment]
    return sorted(
        {
            f"We used signlab {e['signlab']} with PyTorch {e['torch']} and NumPy {e['numpy']} on {e['device']}."
            for e in used
        }
    )
