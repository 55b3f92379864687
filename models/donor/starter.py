"""The starter: the encoder of a recogniser that is built without a donor."""

from dataclasses import replace

from signlab.models.arms import ARMS
from signlab.models.donor import Donor
from signlab.models.recipes import View, preset_for


def starter_donor() -> Donor:
    """The same for everyone: it has seen no real clip, and learns nothing from a recogniser's examples."""
    arm = ARMS["best"]
    recipe = replace(preset_for("cpu", arm.encoder).training, members=4)
    return replace(Donor.untrained(arm.at("donor"), recipe, View(), ["a", "b"], 0), name="starter", whole_arm=arm)
