"""signlab dominance"""

from typing import Any

import click

from signlab.app.cli.connection import connect
from signlab.app.cli.output import json_option, show, table
from signlab.app.links import link

_PAGE = 1000
_WAYS = ("rule", "alone", "pooled")


def _text(found: dict[str, Any]) -> str:
    rows = [found["overall"] | {"signer": "all", "side": "", "handedness": ""}, *found["signers"]]
    sides = {"side": "side (pooled)"}
    if any(row["handedness"] for row in rows):
        sides["handedness"] = "corpus's handedness"
    shares = table(
        ["signer", "clips", "paper's rule", "learned, clip alone", "learned, pooled", *sides.values()],
        ([r["signer"], r["clips"], *(f"{r[way]:.0%}" for way in _WAYS), *(r[key] for key in sides)] for r in rows),
    )
    lines = [f"Learned from {found['learned_from']}.", *found["notes"], *(f"Warning: {w}" for w in found["warnings"])]
    return "\n".join([*lines, "Share of left-dominant clips; --json lists every clip.", shares])


@click.command()
@click.argument("name")
@click.option("--learn-from", metavar="CORPUS", help="It needs no labels.  [default: the largest with enough words]")
@click.option("--preset", type=click.Choice(["cpu", "smoke"]), default="cpu", help="smoke takes seconds, for tests.")
@json_option
def dominance(name: str, learn_from: str | None, preset: str) -> None:
    """Find which hand leads in each clip and signer of a corpus."""
    path = link("corpora", name, "dominance")
    with connect() as client:
        client.result(job := client.post(path, json={"learn_from": learn_from, "preset": preset}))
        found = client.get(path, job=job["id"], limit=_PAGE)
        for offset in range(_PAGE, found["overall"]["clips"], _PAGE):
            found["clips"] += client.get(path, job=job["id"], limit=_PAGE, offset=offset)["clips"]
    show(found, _text)


COMMANDS = [dominance]
