"""MS-ASL: `MSASL_<split>.json` lists stretches of YouTube videos, and users name their downloads as they like."""

import re
from collections import defaultdict
from typing import Any

from signlab.models.errors import InputError
from signlab.worker.readers.inventory import Inventory, Join, largest_family, split_in
from signlab.worker.readers.plan import ABSENT, Entry, ImportPlan, Item
from signlab.worker.tracking import Segment

_ID_LENGTH = 11
_MARGIN = 0.15  # of a box's size, on each side, since hands reach out of it
_TIMES = re.compile(r"[_-](\d+(?:\.\d+)?)[_-](\d+(?:\.\d+)?)")


def read(inventory: Inventory) -> ImportPlan | None:
    if not (lists := inventory.lists([".json"], lambda head: '"org_text"' in head and '"signer_id"' in head)):
        return None
    plan = ImportPlan("MS-ASL", "ase")
    plan.notes.append(
        "Files are matched by YouTube id: '<id>' or 'title [<id>]' is cut here, '<id>_<start>_<end>' is not."
    )
    records = [(split_in(n), r) for n in largest_family(inventory, plan, lists) for r in inventory.source.read_json(n)]
    classes = [
        word for name in inventory.named(r"MSASL_classes\.json")[:1] for word in inventory.source.read_json(name)
    ]
    files = _by_video(inventory.items, {_video(record) for _, record in records})
    for split, record in records:
        video = _video(record)
        clip_id = f"{video}_{record['start']}_{record['end']}"
        cut = [item for item, rest in files[video] if _names_stretch(rest, record)]
        whole = [item for item, rest in files[video] if rest in ("", "]")]
        if not cut and not whole:
            plan.skip(clip_id, ABSENT)
            continue
        label = classes[record["label"]] if classes else record["text"]
        entry = Entry((cut or whole)[0], clip_id, str(label), str(record["signer_id"]), {"split": split})
        try:
            entry.segment = None if cut else Segment(record["start_time"], record["end_time"], box=_box(record["box"]))
            plan.entries.append(entry)
        except InputError as error:
            plan.skip(clip_id, str(error))
    return Join(inventory, plan).finish()


def _video(record: dict[str, Any]) -> str:
    return str(record["url"].partition("v=")[2][:_ID_LENGTH] or record["url"][-_ID_LENGTH:])


def _by_video(items: list[Item], videos: set[str]) -> dict[str, list[tuple[Item, str]]]:
    """The files whose name holds each id, with what follows it there."""
    found = defaultdict(list)
    for item in items:
        for end in range(_ID_LENGTH, len(item.stem) + 1):
            if (video := item.stem[end - _ID_LENGTH : end]) in videos:
                found[video].append((item, item.stem[end:]))
    return found


def _names_stretch(rest: str, record: dict[str, Any]) -> bool:
    if not (match := _TIMES.match(rest)):
        return False
    start, end = map(float, match.groups())
    in_seconds = abs(start - record["start_time"]) + abs(end - record["end_time"]) < 0.02
    return in_seconds or (start, end) == (record["start"], record["end"])


def _box(box: list[float]) -> tuple[float, float, float, float]:
    top, left, bottom, right = box
    across, down = _MARGIN * (right - left), _MARGIN * (bottom - top)
    return max(left - across, 0), max(top - down, 0), min(right + across, 1), min(bottom + down, 1)
