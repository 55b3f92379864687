"""SSL400: `Dataset - Original/<Category>/<Word>/<Word>_<nnn>.mp4`."""

from signlab.models.errors import InputError
from signlab.worker.readers.inventory import Inventory, Join
from signlab.worker.readers.layouts.categories import name_words
from signlab.worker.readers.plan import Entry, ImportPlan

_ORIGINAL, _DERIVED = "Dataset - Original", "Dataset - MP - "


def read(inventory: Inventory) -> ImportPlan | None:
    if inventory.list_named:
        return None
    root = inventory.source.root.name
    items = [item for item in inventory.items if _ORIGINAL in [root, *item.folders][-3:-2]]
    if not items:
        if any(_DERIVED in f"{root}/{name}" for name in inventory.files):
            raise InputError(
                "SSL400's landmark CSVs hold the body but no hands, and its 'MP - VID' videos are drawn over. "
                f"Import the folder that holds '{_ORIGINAL}', to extract from the videos."
            )
        return None
    plan = ImportPlan("SSL400", "sqs")
    plan.entries = [Entry(item, "/".join([*item.folders[-2:], item.stem]), item.folders[-1]) for item in items]
    name_words(plan.entries, [item.folders[-2] for item in items])
    return Join(inventory, plan, [item for item in inventory.items if _DERIVED not in item.name]).finish()
