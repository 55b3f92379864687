"""What is known of a donor besides its weights, and its file's header, which is read and written without PyTorch."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save_file

from signlab.models.arms import Arm
from signlab.models.errors import InputError
from signlab.models.fields import Name
from signlab.models.recipes import Recipe
from signlab.models.transfer.jobs.donor import SavedDonor, TrainDonor
from signlab.models.transfer.planning.plan import CorpusUse


class Origin(BaseModel):
    """What a donor learnt from, and how. A field is empty where it is not known."""

    corpora: list[CorpusUse] = []
    arm: str = ""
    preset: str = ""
    seed: int | None = None
    whole_arm: Arm | None = None
    finetune: Recipe | None = None


class Exported(BaseModel):
    """What a home adds to a donor's file. With `training`, another home takes the donor for that very work."""

    name: Name
    origin: Origin
    training: TrainDonor | None = None
    mirrored_clips: int | None = None
    environment: dict[str, Any] = {}


def read_header(path: Path) -> dict[str, Any]:
    """The JSON in a donor's file. It is empty for any other file, a PyTorch checkpoint included."""
    try:
        with safe_open(path, "np") as file:
            header = json.loads((file.metadata() or {}).get("signlab", "{}"))
    except (SafetensorError, ValueError, RecursionError):
        return {}
    return header if isinstance(header, dict) else {}


def read_exported(path: Path) -> Exported | None:
    """None unless the file comes from `donor export`."""
    if (given := read_header(path).get("exported")) is None:
        return None
    try:
        return Exported.model_validate(given)
    except ValidationError as error:
        raise InputError("This donor's description is damaged, or comes from a newer signlab.") from error


def write_exported(stored: Path, exported: Exported, path: Path) -> None:
    """A copy of the stored file that also has the names, and the settings of adaptation, which training never saw."""
    header, added = read_header(stored), exported.model_dump(mode="json")
    names: Mapping[str | None, str] = {use.version: use.name for use in exported.origin.corpora}
    header |= {key: value for key in ("whole_arm", "finetune") if (value := added["origin"][key])}
    header |= {"name": exported.origin.arm, "exported": added}
    for corpus in header["corpora"]:
        corpus["name"] = names.get(corpus["version"], corpus["name"])
    save_file(load_file(stored), path, {"signlab": json.dumps(header, sort_keys=True)})


def is_format_1(saved: SavedDonor) -> bool:
    """Whether it is stored as signlab 0.1.0 did, in a file that only PyTorch reads."""
    return saved.weights.endswith(".pt")


def same_weights(first: Path, second: Path) -> bool:
    """Whether two files of today's format hold the same network."""
    ours, theirs = ({key: array.tobytes() for key, array in load_file(path).items()} for path in (first, second))
    return ours == theirs
