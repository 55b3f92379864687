"""Kaggle's asl-signs: `train.csv` and a parquet file for each clip."""

from signlab.worker.readers.inventory import Inventory, Join, largest_family
from signlab.worker.readers.plan import Entry, Plan

_COLUMNS = ["path", "participant_id", "sequence_id", "sign"]


def read(inventory: Inventory) -> Plan | None:
    if not (lists := inventory.tables(_COLUMNS)):
        return None
    plan = Plan("Kaggle's asl-signs", "ase")
    join = Join(inventory, plan)
    for name in largest_family(inventory, plan, lists):
        for row in inventory.table(name, _COLUMNS).rows:
            if item := join.find(row["path"], beside=name):
                plan.entries.append(Entry(item, row["sequence_id"], row.get("sign"), row.get("participant_id")))
    return join.finish()
