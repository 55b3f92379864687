"""Arms: the experimental conditions that a study compares."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from signlab.models.corpus.hand_motion import THRESHOLD

Stage = Literal["donor", "adaptation"]
Tidy = Literal["rest", "bridge", "trim"]
Invention = Literal["backwards", "fingers", "synthetic"]

MATCH_OPTIONS = ("mirror", "align", "ridge")  # any other name in `Arm.match` is a matcher of the user's own


@dataclass(frozen=True)
class Arm:
    """One experimental condition: how clips are prepared, how a donor is trained, and how it meets new words.

    The rule, augmentations, features, encoder, loss and matcher are names in `signlab.models.arms.registry`.
    """

    dominance: str = "none"  # the rule that picks the clips to mirror
    threshold: float = THRESHOLD
    mirror_at: tuple[Stage, ...] = ("donor", "adaptation")
    augment: tuple[str, ...] = ()  # in donor training and fine-tuning, after the recipe's crop and rotation
    features: tuple[str, ...] = ("joints",)
    encoder: str = "ctrgcn"
    phonology: float = 0.0  # the weight of the auxiliary heads' loss
    tidy: tuple[Tidy, ...] = ()  # see `signlab.models.clips.cleanup`
    loss: str = "softmax"  # with "cosine", fine-tuning starts from the prototypes
    pairs: float = 0.0  # the weight of the loss between two clips of a word
    invent: tuple[Invention, ...] = ()  # further words for the donor: see `clips.pseudo_classes` and `signer`
    match: tuple[str, ...] = ()  # how test clips meet the support: see `signlab.models.fewshot.matching`

    def at(self, stage: Stage) -> Self:
        """Only what matters at this stage, so that arms which agree there share their work."""
        mirrors = stage in self.mirror_at and self.dominance != "none"
        return replace(
            self,
            dominance=self.dominance if mirrors else "none",
            threshold=self.threshold if mirrors else THRESHOLD,
            mirror_at=(stage,),
            invent=self.invent if stage == "donor" else (),
            match=self.match if stage == "adaptation" else (),
        )


ARMS = {
    "standard": Arm(),
    "mirrored": Arm(dominance="motion"),
    "random-flip": Arm(augment=("flip",)),
    "always-flip": Arm(dominance="always", mirror_at=("donor",)),
    "mirrored-donor": Arm(dominance="motion", mirror_at=("donor",)),
    "mirrored-adaptation": Arm(dominance="motion", mirror_at=("adaptation",)),
    "phonology": Arm(phonology=0.5),
    "best": Arm(
        encoder="streams",
        tidy=("rest", "bridge", "trim"),
        augment=("idle", "hands", "stretch", "shift", "lose", "swap"),
        loss="cosine",
        invent=("backwards", "synthetic"),
        match=("mirror", "align", "ridge"),
    ),
}
