"""Arms: the experimental conditions that a study compares."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from signlab.models.dominance import THRESHOLD

Stage = Literal["donor", "adaptation"]


@dataclass(frozen=True)
class Arm:
    """Each name is looked up in `signlab.models.steps`."""

    dominance: str = "none"  # the rule that picks the clips to mirror
    threshold: float = THRESHOLD
    mirror_at: tuple[Stage, ...] = ("donor", "adaptation")
    augment: tuple[str, ...] = ()  # in donor training and fine-tuning, after the recipe's crop and rotation
    features: tuple[str, ...] = ("joints",)
    encoder: str = "ctrgcn"
    phonology: float = 0.0  # the weight of the auxiliary heads' loss

    def at(self, stage: Stage) -> Self:
        """Only what matters at this stage, so that arms which agree there share their work."""
        mirrors = stage in self.mirror_at and self.dominance != "none"
        return replace(
            self,
            dominance=self.dominance if mirrors else "none",
            threshold=self.threshold if mirrors else THRESHOLD,
            mirror_at=(stage,),
        )


ARMS = {
    "standard": Arm(),
    "mirrored": Arm(dominance="motion"),
    "random-flip": Arm(augment=("flip",)),
    "always-flip": Arm(dominance="always", mirror_at=("donor",)),
    "mirrored-donor": Arm(dominance="motion", mirror_at=("donor",)),
    "mirrored-adaptation": Arm(dominance="motion", mirror_at=("adaptation",)),
    "phonology": Arm(phonology=0.5),
}
