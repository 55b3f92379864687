"""Kaggle's asl-signs: `train.csv` and a parquet file for each clip."""

from signlab.worker.readers.inventory import Inventory, Join, largest_family
from signlab.worker.readers.plan import Entry, ImportPlan

_COLUMNS = ["path", "participant_id", "sequence_id", "sign"]
_ASPECT = 3 / 4  # not published; it gives a real clip's head and shoulders their usual proportions


def read(inventory: Inventory) -> ImportPlan | None:
    if not (lists := inventory.tables(_COLUMNS)):
        return None
    plan = ImportPlan("Kaggle's asl-signs", "ase")
    if inventory.options.aspect is None:
        plan.notes.append("The files do not state the image's shape, so an upright phone's 3:4 is assumed.")
    join = Join(inventory, plan)
    for name in largest_family(inventory, plan, lists):
        for row in inventory.table(name, _COLUMNS).rows:
            if item := join.find(row["path"], beside=name):
                entry = Entry(item, row["sequence_id"], row.get("sign"), row.get("participant_id"), aspect=_ASPECT)
                plan.entries.append(entry)
    return join.finish()
