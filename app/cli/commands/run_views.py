"""signlab runs …: comparing runs, drawing them, and joining them to a study."""

from pathlib import Path
from typing import Any

import click

from signlab.app.cli.commands.runs import export, output_option, runs, selecting
from signlab.app.cli.connection import connect
from signlab.app.cli.output import json_option, show
from signlab.app.links import link


@runs.command()
@click.argument("baseline")
@click.argument("arm")
@click.option("--by", metavar="KEY", default="group", show_default=True, help="The key whose values name the groups.")
@click.option("--metric", required=True, help="A key of the summary.")
@click.option("--better", type=click.Choice(["higher", "lower"]), help="Needed unless the metric's name tells.")
@selecting
@output_option("Also write it to a .csv, .svg or .pdf file.")
@json_option
def compare(output: Path | None, **request: Any) -> None:
    """Judge the group ARM against the group BASELINE: the gain, its interval, the noise floor and a verdict."""
    with connect() as client:
        found = client.get("run-views/gain", **request)
    if output:
        export("run-views/gain", output, request)
    show(found, lambda _: "\n".join([found["answer"], *(f"Warning: {text}" for text in found["warnings"])]))


@runs.command()
@selecting
@click.option("--metric", multiple=True, help="By default, those that most runs have.")
@click.option("--group", metavar="KEY", help="Draw one mean for each value of this key.")
@click.option("--spread", type=click.Choice(["range", "deviation", "interval"]), help="A group's band.")
@click.option("--smooth", type=float, help="The weight of the past, from 0 to 0.999.")
@click.option("--log", is_flag=True, help="A logarithmic y axis.")
@click.option("--x", help="_step, _runtime or a metric.")
@click.option("--donor", multiple=True, metavar="ID", help="Also draw this donor, or this study's donors.")
@click.option("--lines", type=int, help="The most runs or groups to draw.  [default: 20]")
@click.option("--sort", metavar="KEY", help="The order of the runs, which decides the first ones.")
@click.option("--points", type=int, help="The most points of a line.  [default: 600]")
@click.option("--start", type=float, help="Where the x axis starts.")
@click.option("--end", type=float, help="Where it ends.")
@output_option("The .csv, .svg or .pdf file to write.", required=True)
@json_option
def curves(output: Path, **view: Any) -> None:
    """Export runs' curves."""
    export("run-views/curves", output, view)
    show({"file": str(output)}, lambda _: str(output))


@runs.command()
@selecting
@click.option("--key", multiple=True, help="An axis. By default, the config keys that differ and one result.")
@output_option("The .csv, .svg or .pdf file to write.", required=True)
@json_option
def parallel(output: Path, **view: Any) -> None:
    """Export runs' parallel coordinates."""
    export("run-views/parallel", output, view)
    show({"file": str(output)}, lambda _: str(output))


@runs.command()
@click.argument("study")
@click.argument("ids", metavar="RUN...", nargs=-1, required=True)
@click.option("--arm", help="Its name. By default, the cells' own.")
@click.option("--unit", type=click.Choice(["percent", "fraction"]), help="Needed if no accuracy is above 1.")
@click.option("--unchecked", is_flag=True, help="Take cells that do not name their episodes. The report says so.")
@json_option
def join(study: str, ids: tuple[str, ...], **request: Any) -> None:
    """Add the cells that these runs logged to a study, as an arm."""
    with connect() as client:
        arms = client.post(link("studies", study, "joined"), json={"runs": ids, **request})
        show(arms, lambda _: client.get(link("studies", study, "report"))["answer"])


@runs.command()
@click.argument("study")
@click.argument("arm")
@json_option
def unjoin(study: str, arm: str) -> None:
    """Take a joined arm out of a study. Its runs stay."""
    with connect() as client:
        arms = client.request("DELETE", link("studies", study, "joined"), params={"arm": arm})
    show(arms, lambda _: f"Took out '{arm}'.")


COMMANDS: list[click.Command] = []  # these belong to the group `runs`
