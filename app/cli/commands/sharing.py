"""signlab recogniser share, links and unshare"""

from datetime import datetime

import click

from signlab.app.cli.commands.recogniser import recogniser
from signlab.app.cli.connection import connect
from signlab.app.cli.output import json_option, say, show, table
from signlab.app.links import link


@recogniser.command()
@click.argument("name")
@click.option("--name", "label", metavar="LINK", help="To know the link again, such as a class.  [default: link 1]")
@json_option
def share(name: str, label: str | None) -> None:
    """Make a link that can sign to this recogniser and do nothing else. It is shown this once."""
    with connect() as client:
        made = client.post(link("recognisers", name, "links"), json={"name": label})
    show(made, lambda _: made["url"])
    say(f"This is '{made['name']}'. It works until `signlab recogniser unshare` ends it.")
    if made["warning"]:
        say(f"{made['warning']} Use: signlab up --host 0.0.0.0 --cert FILE --key FILE")


@recogniser.command()
@click.argument("name")
@json_option
def links(name: str) -> None:
    """List a recogniser's ask-only links."""
    with connect() as client:
        found = client.get(link("recognisers", name, "links"))
    rows = ([each["name"], f"{datetime.fromtimestamp(each['created']):%Y-%m-%d %H:%M}"] for each in found)
    show(found, lambda _: table(["link", "made"], rows))


@recogniser.command()
@click.argument("name")
@click.argument("label", metavar="LINK")
@json_option
def unshare(name: str, label: str) -> None:
    """End an ask-only link."""
    with connect() as client:
        client.request("DELETE", link("recognisers", name, "links", label))
    show({"revoked": label}, lambda _: f"Ended '{label}'.")


COMMANDS: list[click.Command] = []  # these belong to the group `recogniser`
