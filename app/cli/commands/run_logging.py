"""Bringing runs in: from journals that wait on this machine, and from TensorBoard's event files."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from signlab.app.cli.commands.runs import runs
from signlab.app.cli.connection import connect
from signlab.app.cli.output import json_option, say, show, table


@runs.command("import")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--project", default="tensorboard", show_default=True)
@json_option
def import_events(path: Path, project: str) -> None:
    """Import TensorBoard's event files: a log folder, one file or a zip. Importing again adds only what is new."""
    from signlab.app.cli.uploading import origin_of

    with connect() as client:
        origin = origin_of(client, path, wanted=lambda name: "tfevents" in name)
        imported = client.post("runs/import", json={"project": project, **origin})
    for run in imported:
        for problem in run["problems"]:
            say(f"{run['name']}: {problem}")
    rows = ([run["id"], run["name"], f"{run['points']:,}", f"{run['files']:,}"] for run in imported if run["id"])
    show(imported, lambda _: table(["id", "name", "new points", "new files"], rows))


@runs.command()
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--all", "everything", is_flag=True, help="Also those that were meant for another server or database.")
@json_option
def sync(folder: Path | None, everything: bool) -> None:
    """Deliver the runs that wait in this home, or in FOLDER, a `spool` from another machine's home."""
    from signlab.app.cli.client import read_settings
    from signlab.app.runs import spool
    from signlab.app.runs.delivery import deliver, note_failure
    from signlab.app.runs.receivers import receiver_at

    read_settings()  # for its complaints
    destination, receiver, outcomes = spool.Destination.from_environment(), None, list[dict[str, Any]]()
    for journal in spool.journals(folder or destination.spool):
        header, error = journal.header, None
        if journal.has_writer and header.key != destination.key:
            error = "Its script is still running, with other settings."
        elif not (everything or folder or header.offline or header.place == destination.place):
            error = "It was meant for another server or database. Set that, or pass --all."
        else:
            try:
                with suppress(FileNotFoundError):  # the sender was first
                    deliver(journal, receiver := receiver or receiver_at(destination))
            except Exception as cause:  # whatever it was, the journal is kept
                error = note_failure(journal, cause).error
        outcomes.append({"id": header.id, "project": header.project, "name": header.name, "error": error})
    rows = ([run["id"], run["project"], run["name"], run["error"] or "delivered"] for run in outcomes)
    show(outcomes, lambda _: table(["id", "project", "name", ""], rows) if outcomes else "No run is waiting.")
    if any(run["error"] for run in outcomes):
        raise SystemExit(1)


COMMANDS: list[click.Command] = []  # these two belong to the group `runs`
