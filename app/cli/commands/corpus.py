"""signlab corpus …"""

from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from signlab.app.cli.output import json_option, show


@click.group()
def corpus() -> None:
    """Import, show and export corpora."""


@corpus.command("import")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--name", required=True)
@json_option
def import_corpus(path: Path, name: str) -> None:
    from signlab.app.cli.client import connect

    with connect() as client, path.open("rb") as file:
        client.result(client.post("corpora", data={"name": name}, files={"file": file}))
        show(client.get(f"corpora/{quote(name, safe='')}"), _described)


@corpus.command("show")
@click.argument("name")
@json_option
def show_corpus(name: str) -> None:
    from signlab.app.cli.client import connect

    with connect() as client:
        show(client.get(f"corpora/{quote(name, safe='')}"), _described)


@corpus.command()
@click.argument("name")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@json_option
def export(name: str, file: Path) -> None:
    from signlab.app.cli.client import connect

    with connect() as client:
        client.download(f"corpora/{quote(name, safe='')}/export", file)
    show({"file": str(file)}, lambda _: f"Wrote {file}.")


def _described(corpus: dict[str, Any]) -> str:
    return f"{corpus['name']}: {corpus['clips']} clips, {corpus['words']} words, {corpus['signers']} signers"


COMMANDS = [corpus]
