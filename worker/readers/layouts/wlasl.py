"""WLASL: `videos/<video_id>.mp4` with `WLASL_v0.3.json`, or with an `nslt_<n>.json`, which names no signers."""

from typing import Any

from signlab.models.corpus.tables import read_headerless
from signlab.models.errors import InputError
from signlab.worker.readers.inventory import Inventory, Join, largest_family
from signlab.worker.readers.plan import Entry, ImportPlan
from signlab.worker.tracking import Segment

_FPS = 25  # at which the list counts frames, from 1


def read(inventory: Inventory) -> ImportPlan | None:
    plan = ImportPlan("WLASL", "ase")
    join = Join(inventory, plan)
    if lists := inventory.lists([".json"], lambda head: '"instances"' in head and '"video_id"' in head):
        for name in largest_family(inventory, plan, lists):
            for gloss in inventory.source.read_json(name):
                for instance in gloss["instances"]:
                    _add(plan, join, str(gloss["gloss"]), instance)
    elif lists := inventory.lists([".json"], lambda head: '"subset"' in head and '"action"' in head):
        words = _words(inventory)
        for name in largest_family(inventory, plan, lists):
            for video, record in inventory.source.read_json(name).items():
                if item := join.find(video):
                    number = str(record["action"][0])
                    plan.entries.append(Entry(item, video, words.get(number, number), "", {"split": record["subset"]}))
    else:
        return None
    return join.finish()


def _add(plan: ImportPlan, join: Join, word: str, instance: dict[str, Any]) -> None:
    """A file named by its video id is already cut. A YouTube download, named by its own id, is not."""
    video, url = str(instance["video_id"]), instance.get("url", "")
    uncut = not join.matches(video) and "youtu" in url and bool(join.matches(url[-11:]))
    # The download script leaves a copy in raw_videos/ beside the one it prepares.
    prepared = f"videos/{video}" if join.matches(f"videos/{video}") else video
    if (item := join.find(url[-11:] if uncut else prepared)) is None:
        return
    entry = Entry(item, video, word, str(instance.get("signer_id", "")), {"split": instance.get("split", "")})
    try:
        if uncut:
            end = instance["frame_end"]
            entry.segment = Segment(max(instance["frame_start"] - 1, 0), end if end > 0 else None, "frames", _FPS)
        plan.entries.append(entry)
    except InputError as error:
        plan.skip(video, str(error))


def _words(inventory: Inventory) -> dict[str, str]:
    names = inventory.named(r"wlasl_class_list\.txt")[:1]
    rows = [row for n in names for row in read_headerless(inventory.source.read(n), ["number", "word"], n).rows]
    return {row["number"]: row["word"] for row in rows}
