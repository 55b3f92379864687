"""An arm's settings, as sentences for a paper."""

from collections.abc import Iterable, Mapping

from signlab.models.arms import MATCH_OPTIONS, Arm
from signlab.models.recipes import Recipe, traits_of
from signlab.models.transfer.planning.plan import CorpusUse, Plan
from signlab.models.transfer.report.text import counted, joined

_ENCODERS = {
    "ctrgcn": "a CTR-GCN",
    "stgcn": "an ST-GCN",
    "hands": "a network that reads both hands with the same weights",
    "streams": "a network that reads both hands with the same weights",
}
_FEATURES = {
    "joints": "joint coordinates",
    "bones": "bones",
    "velocity": "velocities",
    "hand-relative": "hand-relative coordinates",
}
_CLEAN_UP = {"rest": "removing resting hands", "bridge": "bridging short gaps", "trim": "dropping handless frames"}
_RULES = {
    "motion": "Clips whose left-hand motion exceeded {:g} times the right hand's",
    "tracked-motion": "Clips whose left-hand motion between tracked frames exceeded {:g} times the right hand's",
    "always": "All clips",
}
_STAGES = {"donor": "in donor training", "adaptation": "at adaptation"}
_LOSSES = {"softmax": "softmax cross-entropy", "cosine": "cross-entropy of scaled cosines"}
_INVENTIONS = {"backwards": "playing clips backwards", "fingers": "exchanging fingers"}
_STREAMS = (
    "every kind of feature",
    "place, movement and contact",
    "handshape and orientation",
    "handshape, contact and repetition",
)
_AUGMENTATIONS = {
    "flip": "mirroring half of the clips at random",
    "stretch": "stretching",
    "shift": "shifting",
    "jitter": "jitter",
    "hands": "turning and skewing each hand",
    "lose": "simulated tracking loss",
    "swap": "swapping the hands in some frames",
    "idle": "adding idle hands",
}
_OPTIMISERS = {"sgd": "SGD with Nesterov momentum 0.9", "adamw": "AdamW"}
_SCHEDULES = {"step": "divided by ten at 54% and 85% of training", "cosine": "with cosine decay"}


def describe_arm(plan: Plan, name: str) -> dict[str, str]:
    """A sentence for each aspect of the arm. Nothing is said of training that was done elsewhere."""
    if not (settings := plan.settings.get(name)):
        return {}
    arm, recipe, corpus = settings.arm, settings.training, plan.donor_of(name)
    clips = next(donor.clips for donor in plan.donors if donor.arm == name and donor.size == 1)
    said = {"imported": f"They were trained outside this study{f', on {corpus.title}' if corpus else ''}."}
    if clips and corpus:
        said = {
            "corpus": f"Donors were trained on {clips} clips of {describe_corpus(corpus)}.",
            "encoder": _encoder(arm, recipe),
            "loss": _loss(arm),
            "training": f"Training took {describe_fitting(recipe)}.",
            "augmentation": f"Training clips were augmented by {_augmentation(arm, recipe)}.",
        }
    said["clean-up"] = (
        f"Clips were cleaned up by {_named(arm.tidy, _CLEAN_UP)}." if arm.tidy else "There was no clean-up."
    )
    said["mirroring"] = _mirroring(arm if clips else arm.at("adaptation"))
    if "prototype" in plan.methods:
        said["matching"] = f"With prototypes, test clips were matched {_matching(arm)}."
    if "finetune" in plan.methods:
        head = "a new head that started at the prototypes" if clips and arm.loss == "cosine" else "a new head"
        augmentation = _augmentation(arm, settings.finetune)
        if clips and augmentation == _augmentation(arm, recipe):
            augmentation = "the same means as in training"
        said["fine-tuning"] = (
            f"Fine-tuning trained every weight under {head}, for {describe_fitting(settings.finetune)}, on support "
            f"clips augmented by {augmentation}."
        )
        answer = f"matched with the tuned encoder, {_matching(arm)}" if arm.match else "classified by the head"
        said["tuned matching"] = f"After fine-tuning, test clips were {answer}."
    return said


def describe_corpus(use: CorpusUse) -> str:
    """A corpus's name, with its size, split and marks as far as they are known."""
    if use.parts:
        return f"{joined([describe_corpus(part) for part in use.parts])}, pooled with their words kept apart"
    if not use.version:
        return use.title
    split = "its official split" if use.split_by == "official" else f"split by {use.split_by}"
    return f"{use.name} ({', '.join([f'{use.clips} clips of {use.words} words', split, *use.marks])})"


def describe_fitting(recipe: Recipe) -> str:
    """A recipe's epochs, optimiser and schedule."""
    parts = f" (in parts of {recipe.micro_batch})" if recipe.micro_batch < recipe.batch else ""
    precision = f" in {recipe.precision}" if recipe.precision else ""
    frozen = ", with batch-norm statistics frozen and no dropout" if recipe.freeze_norm else ""
    rate = f"a rate of {recipe.rate:g} after warm-up, {_SCHEDULES[recipe.schedule]}"
    return (
        f"{counted([recipe.epochs], 'epoch')} of {_OPTIMISERS[recipe.optimiser]}{precision}, batch {recipe.batch}"
        f"{parts}, weight decay {recipe.weight_decay:g} and {rate}{frozen}"
    )


def _named(steps: Iterable[str], built_in: Mapping[str, str]) -> str:
    return joined([built_in.get(step, f"our own '{step}'") for step in steps])


def _encoder(arm: Arm, recipe: Recipe) -> str:
    traits = traits_of(arm.encoder)
    members = f"an ensemble of {recipe.members}, each " if traits.ensemble and recipe.members > 1 else ""
    inputs = "its own features of the landmarks" if traits.own_features else _named(arm.features, _FEATURES)
    more = ""
    if arm.encoder == "streams" and recipe.members > 1:
        more += f" The members read, in turn: {'; '.join(_STREAMS[: recipe.members])}."
    if traits.whitened:
        more += " Its outputs were projected onto their principal axes over the training clips, and partly whitened."
    return (
        f"The encoder was {members}{_named([arm.encoder], _ENCODERS)} (width {recipe.width}, "
        f"{counted([recipe.blocks], 'block')}), on {recipe.frames} frames of {inputs}.{more}"
    )


def _loss(arm: Arm) -> str:
    terms = [_named([arm.loss], _LOSSES)]
    if arm.encoder in ("hands", "streams") and arm.loss == "cosine":
        terms[0] += ", with each clip as it was or mirrored, whichever fitted better"
    if arm.pairs:
        terms.append(f"a contrastive loss between two clips of a word (weight {arm.pairs:g})")
    if arm.phonology:
        terms.append(f"the loss of auxiliary heads for phonological features (weight {arm.phonology:g})")
    changes = [name for name in arm.invent if name in _INVENTIONS]
    invented = f" Further words were invented by {_named(changes, _INVENTIONS)}." if changes else ""
    if "synthetic" in arm.invent:
        invented += (
            " Each batch was joined by half as many synthetic clips, two of each sign that a jointed hand model "
            "invented, under a contrastive loss."
        )
    return f"The loss was {', plus '.join(terms)}.{invented}"


def _augmentation(arm: Arm, recipe: Recipe) -> str:
    frames = f" and {recipe.crop_frames} frames" if recipe.crop_frames > 1 else ""
    steps = [f"random windows of at least {recipe.crop:.0%} of a clip{frames}"] if recipe.crop < 1 else []
    steps += [f"rotation by up to {recipe.rotate:g} rad"] if recipe.rotate else []
    return joined([*steps, *(_named([step], _AUGMENTATIONS) for step in arm.augment)]) or "nothing"


def _mirroring(arm: Arm) -> str:
    if arm.dominance == "none":
        return "No dominance rule was applied."
    clips = _RULES.get(arm.dominance, "").format(arm.threshold) or f"Clips picked by our own rule '{arm.dominance}'"
    only = " only" if len(arm.mirror_at) == 1 else ""
    return f"{clips} were mirrored {joined([_STAGES[stage] for stage in arm.mirror_at])}{only}."


def _matching(arm: Arm) -> str:
    ways = [f"by our own '{name}'" for name in arm.match if name not in MATCH_OPTIONS] or [
        "by kernel ridge regression on their cosines with the support clips"
        if "ridge" in arm.match
        else "by cosine to each word's mean support embedding"
    ]
    if "align" in arm.match and traits_of(arm.encoder).parts:
        ways.append("with moments aligned in time")
    if "mirror" in arm.match:
        ways.append("taking each clip as it was or mirrored, whichever was nearer")
    return ", ".join(ways)
