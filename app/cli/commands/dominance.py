"""signlab dominance"""

from typing import Any

import click

from signlab.app.cli.connection import connect
from signlab.app.cli.output import json_option, show, table
from signlab.app.links import link

_PAGE = 1000


def _text(found: dict[str, Any]) -> str:
    rows = [found["overall"] | {"signer": "all", "side": ""}, *found["signers"]]
    shares = table(
        ["signer", "clips", "paper's rule", "learned, clip alone", "learned, pooled", "side (pooled)"],
        ([r["signer"], r["clips"], *(f"{r[way]:.0%}" for way in ("rule", "alone", "pooled")), r["side"]] for r in rows),
    )
    return f"Share of left-dominant clips. Learned from {found['learned_from']}; --json lists every clip.\n{shares}"


@click.command()
@click.argument("name")
@click.option("--learn-from", metavar="CORPUS", help="By default the largest corpus. It needs no handedness labels.")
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
