"""Slovo: `<attachment_id>.mp4` and the tab-separated `annotations.csv`."""

from signlab.models.corpus.tables import Row
from signlab.models.errors import InputError
from signlab.worker.readers.inventory import Inventory, Join, largest_family
from signlab.worker.readers.plan import Entry, ImportPlan, Item
from signlab.worker.tracking import Segment

_COLUMNS = ["attachment_id", "text", "user_id"]
_PROBED = 9


def read(inventory: Inventory) -> ImportPlan | None:
    if not (lists := inventory.tables(_COLUMNS)):
        return None
    if not inventory.items and inventory.named(r"slovo_mediapipe\.json"):
        raise InputError("slovo_mediapipe.json has no body and does not say which hand is which. Import the videos.")
    plan = ImportPlan("Slovo", "rsl")
    join = Join(inventory, plan)
    stretches = []
    for name in largest_family(inventory, plan, lists):
        for row in inventory.table(name, _COLUMNS).rows:
            if not (item := join.find(row["attachment_id"])):
                continue
            if row.get("text") == "no_event":
                plan.skip(item.name, "It is labelled no_event, which is not a sign.")
                continue
            plan.entries.append(entry := _entry(item, row))
            if row.get("begin") and row.get("end") and row.integer("end") > row.integer("begin") >= 0:
                stretches.append((entry, Segment(row.integer("begin"), row.integer("end"), "frames")))
    # The trimmed and the full release share their names and their list, so only the videos' lengths tell them apart.
    probed = stretches[:: max(len(stretches) // _PROBED, 1)]
    if 2 * sum(_is_untrimmed(inventory, entry.item, segment) for entry, segment in probed) > len(probed):
        plan.notes.append("These are the untrimmed videos, so each is cut to its begin and end.")
        for entry, segment in stretches:
            entry.segment = segment
    return join.finish()


def _entry(item: Item, row: Row) -> Entry:
    split = {"true": "train", "1": "train", "false": "test", "0": "test"}.get(row.get("train").lower(), "")
    aspect = row.number("width") / row.number("height") if row.get("width") and row.get("height") else None
    return Entry(item, row["attachment_id"], row.get("text"), row.get("user_id"), {"split": split}, aspect=aspect)


def _is_untrimmed(inventory: Inventory, item: Item, segment: Segment) -> bool:
    if item.kind != "video" or segment.end is None:
        return False
    from signlab.worker.tracking.video import Video  # PyAV is slow to load

    try:
        with inventory.source.local(item.name) as path:
            frames = Video(path, max_frames=int(segment.end) + 2).length()
    except InputError:
        return False
    return frames >= segment.end - 1 and frames > segment.end - segment.start + 2
