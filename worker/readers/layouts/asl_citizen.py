"""ASL Citizen: `videos/` and `splits/<split>.csv`. Words come from the lists, since file names differ from them."""

from signlab.worker.readers.inventory import Inventory, Join, largest_family, split_in
from signlab.worker.readers.plan import Entry, ImportPlan

_COLUMNS = ["participant_id", "video_file", "gloss"]


def read(inventory: Inventory) -> ImportPlan | None:
    if not (lists := inventory.tables(_COLUMNS)):
        return None
    plan = ImportPlan("ASL Citizen", "ase")
    join = Join(inventory, plan)
    for name in largest_family(inventory, plan, lists):
        for row in inventory.table(name, _COLUMNS).rows:
            if item := join.find(row["video_file"]):
                columns = {"split": split_in(name)}
                plan.entries.append(Entry(item, item.stem, row.get("gloss"), row.get("participant_id"), columns))
    return join.finish()
