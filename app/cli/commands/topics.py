"""signlab topics …"""

import json
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from signlab.app.cli.commands import study
from signlab.app.cli.connection import connect
from signlab.app.cli.output import json_option, show, table
from signlab.app.links import link

if TYPE_CHECKING:
    from signlab.app.cli.client import Client


@click.group()
def topics() -> None:
    """Detect the topic of continuous signing."""


@topics.command()
@click.argument("spec", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--no-wait", is_flag=True, help="Queue it for running workers, and print its id.")
@json_option
def run(spec: Path, no_wait: bool) -> None:
    """Run the topic study in a TOML file, and print its report. Its `data` is found from the file's folder."""
    from signlab.app.cli.specs import read_toml

    body = {"name": spec.stem} | read_toml(spec)
    with connect() as client:
        record = _submit(client, body, spec.parent)
        return show(record, lambda _: record["id"]) if no_wait else study.finish(client, record)


topics.add_command(study.report)


@topics.command()
@click.argument("source", metavar="ID")
@click.argument("path", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--text", help="A transcript, in place of PATH.")
@click.option("--architecture", help="By default the study's best on validation.")
@click.option("--features")
@json_option
def predict(source: str, path: Path | None, text: str | None, **choice: str | None) -> None:
    """Name the topic of a video, OpenPose folder, feature file or .txt transcript. ID is a study's or a detector's."""
    if (path is None) == (text is None):
        raise click.UsageError("Give either PATH or --text.")
    route = link("topics", source, "predict")
    with connect() as client, tempfile.TemporaryDirectory() as folder:
        if path is None or client.is_local:
            job = client.post(route, json={"transcript": text, "path": path and str(path.resolve()), **choice})
        else:
            sent = Path(shutil.make_archive(f"{folder}/frames", "zip", path)) if path.is_dir() else path
            with sent.open("rb") as file:
                job = client.post(f"{route}/upload", files={"file": file}, params=choice)
        show(client.result(job), _answered)


def _submit(client: "Client", body: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A remote server is sent the table, or else takes `data` as a path of its own."""
    data = folder / Path(body["data"]).expanduser() if isinstance(body.get("data"), str) and body["data"] else None
    if data and client.is_local:
        body = body | {"data": str(data.absolute())}
    elif data and data.is_file():
        with data.open("rb") as file:
            return client.post("topics/upload", data={"spec": json.dumps(body)}, files={"table": file})
    return client.post("topics", json=body)


def _answered(answer: dict[str, Any]) -> str:
    rows = [[entry["topic"], f"{entry['score']:.1%}"] for entry in answer["topics"][:5]]
    return f"{table(['topic', 'score'], rows)}\n\nBy {answer['architecture']} (detector {answer['detector']})."


COMMANDS = [topics]
