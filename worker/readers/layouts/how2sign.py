"""How2Sign: sentences of continuous signing, as cut clips, as whole videos with times, or as OpenPose frames."""

import re

from signlab.models.errors import InputError
from signlab.worker.readers.inventory import Inventory, Join, largest_family, split_in
from signlab.worker.readers.plan import Entry, ImportPlan
from signlab.worker.tracking import Segment

_COLUMNS = ["video_name", "sentence_name", "start", "end", "sentence"]
_ALIASES = {"start": ["start_realigned"], "end": ["end_realigned"]}
_NAME = re.compile(r".{11}(?:_\d+)*-(\d+)-rgb_(?:front|side)")


def read(inventory: Inventory) -> ImportPlan | None:
    plan = ImportPlan("How2Sign", "ase")
    join = Join(inventory, plan)
    if lists := inventory.tables(_COLUMNS, _ALIASES):
        plan.notes.append("This is continuous signing: each clip's label is its whole sentence.")
        for name in largest_family(inventory, plan, lists):
            for row in inventory.table(name, _COLUMNS, _ALIASES).rows:
                clip_id, video = row["sentence_name"], row["video_name"]
                # The whole video comes first, since the published clips were cut before the times were corrected.
                whole = bool(join.matches(video))
                if item := join.find(video if whole else clip_id):
                    entry = Entry(item, clip_id, row.get("sentence"), _signer(clip_id), {"split": split_in(name)})
                    try:
                        entry.segment = Segment(row.number("start"), row.number("end")) if whole else None
                        plan.entries.append(entry)
                    except InputError as error:
                        plan.skip(clip_id, str(error))
    elif not inventory.list_named and (items := [item for item in inventory.items if _NAME.fullmatch(item.stem)]):
        plan.notes.append("No how2sign_realigned_<split>.csv is here, so each clip's label is its own name.")
        for item in items:
            split = next(filter(None, map(split_in, item.folders)), "")
            plan.entries.append(Entry(item, item.stem, item.stem, _signer(item.stem), {"split": split}))
    else:
        return None
    return join.finish()


def _signer(name: str) -> str:
    return match[1] if (match := _NAME.fullmatch(name)) else ""
