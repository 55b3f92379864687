"""signlab token …"""

import click

from signlab.app.cli.connection import connect
from signlab.app.cli.output import json_option, show, table
from signlab.app.links import link


@click.group()
def token() -> None:
    """Make and revoke read-only tokens."""


@token.command()
@click.argument("name")
@click.option("--study", metavar="ID", help="The one study that it shows.")
@click.option("--everything", is_flag=True, help="Let it read every study, job and corpus.")
@json_option
def create(name: str, study: str | None, everything: bool) -> None:
    """Make a read-only token. It is shown this once."""
    if bool(study) == everything:
        raise click.UsageError("Give either --study ID or --everything.")
    with connect() as client:
        made = client.post("tokens", json={"name": name, "study": study})
    show(made, lambda _: f"Token: {made['token']}\nFor a browser, add this to the server's address: {made['link']}")


@token.command("list")
@json_option
def list_tokens() -> None:
    """List the read-only tokens."""
    with connect() as client:
        tokens = client.get("tokens", limit=1000)
    show(tokens, lambda _: table(["name", "reads"], ([t["name"], t["study"] or "everything"] for t in tokens)))


@token.command()
@click.argument("name")
@json_option
def revoke(name: str) -> None:
    """End a token, and the browser logins made with it."""
    with connect() as client:
        client.request("DELETE", link("tokens", name))
    show({"revoked": name}, lambda _: f"Revoked '{name}'.")


COMMANDS = [token]
