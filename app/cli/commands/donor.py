"""signlab donor …"""

from pathlib import Path
from typing import Any

import click

from signlab.app.cli.connection import connect
from signlab.app.cli.output import json_option, show, table


@click.group()
def donor() -> None:
    """List donors, and import checkpoints as donors."""


@donor.command("list")
@json_option
def list_donors() -> None:
    """List finished donors, newest first."""

    def row(donor: dict[str, Any]) -> list[str]:
        return [donor["id"], "–" if donor["in_language"] is None else f"{donor['in_language']:.1f}%", donor["title"]]

    with connect() as client:
        show(client.get("donors", limit=1000), lambda donors: table(["id", "in-language", "made by"], map(row, donors)))


@donor.command("import")
@click.argument("checkpoint", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def import_donor(checkpoint: Path) -> None:
    """Import a state dict of the official CTR-GCN, as weights only."""
    with connect() as client, checkpoint.open("rb") as file:
        job = client.post("donors", data={"name": checkpoint.name}, files={"file": file})
        imported = {"id": job["id"], "channels": client.result(job)["channels"]}
    show(imported, lambda d: f'Use it in an arm with checkpoints = ["{d["id"]}"], and set channels = {d["channels"]}.')


COMMANDS = [donor]
