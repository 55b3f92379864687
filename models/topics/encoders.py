"""Which pretrained sentence encoder a name stands for: its files, its prefix and its precision."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from signlab.models.cache_keys import key_of

Precision = Literal["float32", "bfloat16"]

E5_PREFIX = "query: "  # E5 models were trained with it before every text
_E5_CARD = re.compile(r"^# (multilingual-)?e5-", re.IGNORECASE | re.MULTILINE)
_E5_PROBE = "embeddings.LayerNorm.weight"  # a small tensor that tells models apart
_E5_PROBE_HASHES = ("25dc57a9e0d21bfe", "313e4c2923f0ab54")  # of e5-base-v2 and e5-small-v2
_MODEL_SUFFIXES = (".json", ".txt", ".model", ".safetensors")


@dataclass(frozen=True)
class EncoderVersion:
    """All that decides a sentence encoder's vectors."""

    name: str  # on huggingface.co, or a folder
    prefix: str  # put before each passage
    revision: str | None = None  # the commit on huggingface.co, or a hash of the folder's files; None = unknown
    precision: Precision | None = None  # None = the fastest on the machine that runs it

    @classmethod
    def named(cls, name: str) -> Self:
        """What the name alone tells."""
        return cls(name, E5_PREFIX if Path(name).name.startswith(("e5-", "multilingual-e5-")) else "")


def resolve(name: str, precision: Precision) -> EncoderVersion:
    """The version that `name` stands for now. Its revision is None where huggingface.co does not give the model."""
    prefix, folder = EncoderVersion.named(name).prefix, Path(name)
    if folder.is_dir():
        return EncoderVersion(name, E5_PREFIX if _holds_e5(folder) else prefix, folder_revision(folder), precision)
    silence_hub()
    from huggingface_hub import hf_hub_download

    try:
        commit = Path(hf_hub_download(name, "config.json")).parent.name
    except (OSError, ValueError):
        commit = None  # the job that loads it reports the cause, and the study's other detectors go on
    return EncoderVersion(name, prefix, commit, precision)


def silence_hub() -> None:
    """Turn off all requests to huggingface.co but downloads. Call it before importing their libraries."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"  # or the hub is asked to convert a pickled model


def folder_revision(folder: Path) -> str:
    """A hash of the weights, tokenizer and configuration in a model's folder."""
    digests = {}
    for path in folder.iterdir():
        if path.suffix in _MODEL_SUFFIXES and path.is_file():
            with path.open("rb") as file:
                digests[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return key_of(digests)


def _holds_e5(folder: Path) -> bool:
    """By the model card, or by the weights: a folder that `save_pretrained` wrote names its model nowhere."""
    from safetensors import SafetensorError, safe_open

    card = folder / "README.md"
    if card.is_file() and _E5_CARD.search(card.read_text("utf-8", "replace")):
        return True
    try:
        with safe_open(folder / "model.safetensors", "pt") as weights:
            probe = weights.get_tensor(_E5_PROBE).bfloat16().float()  # the same in whatever precision it was saved
    except (OSError, SafetensorError):
        return False
    return hashlib.sha256(probe.numpy().tobytes()).hexdigest()[:16] in _E5_PROBE_HASHES
