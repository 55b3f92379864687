"""BdSLW60: long videos `U<signer>W<word>F.mp4` with their trials in `output1.json`, or trials already cut."""

import re
from collections.abc import Iterator
from typing import Any

from signlab.models.errors import InputError
from signlab.worker.readers.inventory import Inventory, Join
from signlab.worker.readers.plan import Entry, ImportPlan, Item
from signlab.worker.tracking import Segment

_CUT = re.compile(r"(U\d+)(W\d+)[A-Z]*(?:_\d+)?_trial_\d+_([LR])")
_LONG = re.compile(r"U\d+W\d+F(_\d+)?")
_TEST_SIGNERS = ("U4", "U8")  # the authors' split


def read(inventory: Inventory) -> ImportPlan | None:
    plan = ImportPlan("BdSLW60")
    join = Join(inventory, plan)
    lists = inventory.lists([".json"], lambda head: '"FrameRate"' in head and '"trials"' in head)
    cut = [(item, match) for item in inventory.items if (match := _CUT.fullmatch(item.stem))]
    long = [item for item in inventory.items if _LONG.fullmatch(item.stem)]
    if lists and (long or not cut):
        for name in lists:
            for word, signer, side, file, trials in _recordings(inventory.source.read_json(name)):
                if (item := join.find(file, beside=name)) is None:
                    continue
                for number, trial in trials.items():
                    entry = _entry(item, f"{item.stem}_trial_{number}_{side}", word, signer, side)
                    try:  # frames count from 1, and both ends belong to the trial
                        entry.segment = Segment(max(int(trial["starting"]) - 1, 0), int(trial["ending"]), "frames")
                        plan.entries.append(entry)
                    except ValueError as error:
                        plan.skip(entry.clip_id, str(error))
    elif cut and not inventory.list_named:
        plan.entries = [_entry(item, item.stem, match[2], match[1], match[3]) for item, match in cut]
    elif long and not inventory.options.pattern and not inventory.options.label:
        raise InputError("These are BdSLW60's long videos, of many trials each, but no output1.json says where to cut.")
    else:
        return None
    return join.finish()


def _recordings(words: dict[str, Any]) -> Iterator[tuple[str, str, str, str, dict[str, Any]]]:
    for word, signers in words.items():
        for signer, hands in signers.items():
            for hand, files in hands.items():
                for file, record in files.items():
                    yield word, signer, hand[0].upper(), file, record["trials"]


def _entry(item: Item, clip_id: str, word: str, signer: str, side: str) -> Entry:
    split = "test" if signer in _TEST_SIGNERS else "train"
    return Entry(item, clip_id, word, signer, {"split": split, "clip_dominance": "left" if side == "L" else "right"})
