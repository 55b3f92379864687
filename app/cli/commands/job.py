"""signlab job …"""

from typing import Any

import click

from signlab.app.cli.connection import connect
from signlab.app.cli.output import json_option, show, table
from signlab.app.links import link


@click.group()
def job() -> None:
    """Watch, cancel and retry jobs."""


@job.command("list")
@click.option("--study", help="Only this study's jobs.")
@click.option("--state", type=click.Choice(["queued", "running", "done", "failed", "cancelled"]))
@click.option("--limit", type=int, default=50, show_default=True)
@json_option
def list_jobs(**filters: Any) -> None:
    """List jobs, running ones first."""
    with connect() as client:
        show(client.get("jobs", **filters), _listed)


@job.command()
@click.argument("id")
@json_option
def logs(id: str) -> None:
    """Print a job's log."""
    with connect() as client:
        show(client.get(link("jobs", id, "logs")), lambda lines: "\n".join(line["text"] for line in lines))


@job.command()
@click.argument("id")
@json_option
def cancel(id: str) -> None:
    """Cancel a job, and those that wait for it."""
    with connect() as client:
        show(client.post(link("jobs", id, "cancel")), lambda record: _listed([record]))


@job.command()
@click.argument("id")
@json_option
def retry(id: str) -> None:
    """Run a failed or cancelled job again, and wait for it."""
    with connect() as client:
        client.result(record := client.post(link("jobs", id, "retry")))
        show(client.get(f"jobs/{record['id']}"), lambda record: _listed([record]))


def _listed(jobs: list[dict[str, Any]]) -> str:
    return table(
        ["id", "state", "done", "job"], ([j["id"], j["state"], f"{j['progress']:.0%}", j["title"]] for j in jobs)
    )


COMMANDS = [job]
