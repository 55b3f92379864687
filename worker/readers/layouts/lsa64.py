"""LSA64: `<sign>_<signer>_<repetition>.mp4`, three digits each."""

import re

from signlab.models.corpus.tables import read_headerless
from signlab.models.errors import InputError
from signlab.worker.readers.inventory import Inventory, Join
from signlab.worker.readers.plan import Entry, ImportPlan

_STEM = re.compile(r"(0[0-5]\d|06[0-4])_(00\d|010)_00[1-5]")


def read(inventory: Inventory) -> ImportPlan | None:
    names = inventory.named(r"lsa64_signs\.\w+")[:1]
    items = inventory.one_of_each([i for i in inventory.items if _STEM.fullmatch(i.stem)], lambda item: item.stem)
    if not items and names:
        raise InputError(f"{names[0]} names LSA64's signs, but no clip such as 001_001_001.mp4 is here.")
    if inventory.list_named not in ("", *names) or 2 * len(items) <= len(inventory.items) - inventory.twins:
        return None
    if len({item.stem for item in items}) < len(items):
        if names or "lsa64" in inventory.source.root.name.lower():
            raise InputError("LSA64's clips are here more than once. Import the folder of the cut or the raw ones.")
        return None
    plan = ImportPlan(
        "LSA64", "aed", notes=["Signers wear coloured gloves. Check in the audit how often hands were found."]
    )
    rows = [row for n in names for row in read_headerless(inventory.source.read(n), ["sign", "name"], n).rows]
    words = {int(row["sign"]): row["name"] for row in rows if row.get("sign").isdecimal()}
    if not words:
        plan.notes.append("lsa64_signs.md is not here, so each word is its number.")
    for item in items:
        sign, signer, _ = item.stem.split("_")
        plan.entries.append(Entry(item, item.stem, words.get(int(sign), sign), signer))
    return Join(inventory, plan).finish()
