"""INCLUDE: `<Category>/<N. word>/MVI_<n>.MOV`, with or without lists, and its authors' keypoint files."""

import re
from collections.abc import Iterator

from signlab.models.corpus.tables import as_text
from signlab.models.errors import InputError
from signlab.worker.readers.inventory import Inventory, Join, largest_family, split_in
from signlab.worker.readers.layouts.categories import name_words
from signlab.worker.readers.plan import Entry, ImportPlan, Item
from signlab.worker.readers.source import suffix

_COLUMNS = ["category", "word", "video", "file_path"]
_PATH = re.compile(r"(?:([^/\n]+)/)?(?<![^/\n])\d+\. ?([^/\n]+)/(?:extra/)?MVI_\d+", re.IGNORECASE)
_ASPECT, _FPS = 16 / 9, 25.0  # as published


def read(inventory: Inventory) -> ImportPlan | None:
    plan = ImportPlan("INCLUDE", "ins")
    join = Join(inventory, plan)
    in_folders = [item for item in inventory.items if _PATH.search(item.name)]
    if not in_folders and not inventory.list_named and any(item.kind == "include" for item in inventory.items):
        return None
    found: list[tuple[Item | None, str]]
    if lists := inventory.tables(_COLUMNS) + inventory.lists([".txt"], _PATH.match):
        chosen = largest_family(inventory, plan, lists)
        found = [(join.find(path), split_in(name)) for name in chosen for path in _paths(inventory, name)]
    elif in_folders and not inventory.list_named:
        found = [(item, "") for item in in_folders]
    else:
        return None
    categories = []
    for item, split in found:
        if item and (match := _PATH.search(item.name)):
            clip_id = item.path[match.start() :]
            plan.entries.append(Entry(item, clip_id, match[2].strip(), "", {"split": split}, None, _ASPECT, _FPS))
            categories.append(match[1] or "")
        elif item:
            plan.skip(item.name, "It is not in a folder '<number>. <word>'.")
    name_words(plan.entries, categories)
    return join.finish()


def read_keypoints(inventory: Inventory) -> ImportPlan | None:
    if inventory.list_named or not (items := [item for item in inventory.items if item.kind == "include"]):
        return None
    plan = ImportPlan("INCLUDE's keypoint files", "ins")
    for item in items:
        try:
            label = str(inventory.source.read_json(item.name).get("label", ""))
        except InputError as error:
            plan.skip(item.name, str(error))
            continue
        split = split_in(item.folders[-1]) if item.folders else ""
        plan.entries.append(Entry(item, item.stem, label, "", {"split": split}, None, _ASPECT, _FPS))
    return Join(inventory, plan, [item for item in inventory.items if item.kind != "include"]).finish()


def _paths(inventory: Inventory, name: str) -> Iterator[str]:
    if suffix(name) == ".txt":
        return filter(None, map(str.strip, as_text(inventory.source.read(name), name).splitlines()))
    return (row["file_path"] for row in inventory.table(name, _COLUMNS).rows)
