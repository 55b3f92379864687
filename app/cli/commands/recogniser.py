"""signlab recogniser …"""

from pathlib import Path
from typing import Any

import click

from signlab.app.cli.connection import connect
from signlab.app.cli.output import json_option, say, show, table
from signlab.app.links import link

_PATH = click.argument("path", type=click.Path(exists=True, path_type=Path))
_ASPECT = click.option("--aspect", type=float, help="Width / height, for landmarks that do not state it.")


@click.group()
def recogniser() -> None:
    """Recognise signs from a donor and a few clips a word."""


@recogniser.command()
@click.option("--donor", required=True, metavar="ID", help="From `signlab donor list`, or a study's report.")
@click.option("--corpus", required=True, metavar="NAME", help="Its clips become the examples.")
@click.option("--name", required=True)
@click.option("--word", "words", multiple=True, help="Use only these words. Repeat it for each.")
@click.option("--shots", type=int, help="The most examples a word.  [default: 600 / words, at least 5]")
@click.option(
    "--mirroring",
    type=click.Choice(["none", "always", "motion", "tracked-motion", "both"]),
    help="A dominance rule, or `both` to match each clip in a mirror too.  [default: the donor's]",
)
@click.option("--replace", is_flag=True, help="Even if clips were added to the recogniser of this name.")
@json_option
def build(**request: Any) -> None:
    """Build a recogniser, and estimate its accuracy on unseen signers."""
    with connect() as client:
        result = client.result(client.post("recognisers", json=request))
        show(client.get(link("recognisers", result["recogniser"])), _described)


@recogniser.command()
@click.argument("name")
@_PATH
@_ASPECT
@json_option
def predict(name: str, path: Path, aspect: float | None) -> None:
    """Print the five best words for each clip of a video, a folder, a manifest or an .npz."""
    from signlab.app.cli.uploading import origin_of

    with connect() as client:
        client.get(link("recognisers", name))  # before a long upload
        job = client.post(link("recognisers", name, "predict"), json=origin_of(client, path) | {"aspect": aspect})
        answer = client.result(job)
    _say_skipped(answer)
    show({key: value for key, value in answer.items() if key != "environment"}, _answered)


@recogniser.command()
@click.argument("name")
@_PATH
@click.option("--word", "label", help="The word of every clip. By default from the folders, manifest or .npz.")
@click.option("--signer", help="Who signs. The accuracy on unseen signers needs it.")
@click.option("--pattern", help="What a path says, such as '{signer}/{label}/*'.")
@_ASPECT
@json_option
def add(name: str, path: Path, **options: Any) -> None:
    """Add a word, or more examples of a known one. Nothing is trained."""
    from signlab.app.cli.uploading import origin_of

    with connect() as client:
        client.get(link("recognisers", name))
        result = client.result(client.post(link("recognisers", name, "add"), json=origin_of(client, path) | options))
        _say_skipped(result)
        say(f"Clips added: {len(result['clips']):,}.")
        show(client.get(link("recognisers", name)), _described)


@recogniser.command()
@click.argument("name")
@click.option("--word", "words", multiple=True, help="Repeat it for each.")
@click.option("--clip", "clips", multiple=True, metavar="ID", help="One example; `show --json` lists those added.")
@json_option
def remove(name: str, **removal: Any) -> None:
    """Take words or single examples out of a recogniser."""
    with connect() as client:
        client.result(client.post(link("recognisers", name, "remove"), json=removal))
        show(client.get(link("recognisers", name)), _described)


@recogniser.command("show")
@click.argument("name")
@json_option
def show_recogniser(name: str) -> None:
    """Print a recogniser's accuracy, and the words that it confuses."""
    with connect() as client:
        show(client.get(link("recognisers", name)), _described)


@recogniser.command("list")
@json_option
def list_recognisers() -> None:
    """List the recognisers."""

    def row(found: dict[str, Any]) -> list[Any]:
        return [_titled(found), found["words"], found["examples"], _accuracy(found)]

    with connect() as client:
        show(client.get("recognisers"), lambda found: table(["name", "words", "examples", "accuracy"], map(row, found)))


@recogniser.command()
@click.argument("name")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@json_option
def export(name: str, file: Path) -> None:
    """Write a recogniser as one ONNX file, with its preprocessing and its words."""
    with connect() as client:
        client.download(link("recognisers", name, "export"), file)
    show({"file": str(file)}, lambda _: f"Wrote {file}.")


@recogniser.command()
@click.argument("name")
@json_option
def delete(name: str) -> None:
    """Delete a recogniser. Its donor and its corpus stay."""
    with connect() as client:
        client.request("DELETE", link("recognisers", name))
    show({"deleted": name}, lambda _: f"Deleted {name}.")


def _say_skipped(result: dict[str, Any]) -> None:
    for remark in result["skipped"]:
        say(f"Skipped {remark['file']}: {remark['reason']}")


def _titled(found: dict[str, Any]) -> str:
    parts = " and ".join(found["synthetic_parts"])
    return f"{found['name']} (synthetic {parts})" if parts else found["name"]


def _accuracy(found: dict[str, Any]) -> str:
    return f"{found['estimate']['accuracy']:.1f}% ({found['basis']})" if found["estimate"] else "unknown"


def _described(found: dict[str, Any]) -> str:
    lines = [
        f"{_titled(found)}: {found['words']:,} words, {found['examples']:,} examples, mirroring '{found['mirroring']}'",
        found["verdict"],
        *found["remarks"],
    ]
    rows = [
        [
            " / ".join(pair["words"]),
            f"{pair['mistakes']} of {pair['tested']}",
            f"Mirror pair. {pair['advice']}" if pair["mirror_pair"] else pair["advice"],
        ]
        for pair in found["confusions"][:10]
    ]
    return "\n".join([*lines, *(["", table(["confused", "mistakes", "what to do"], rows)] if rows else [])])


def _answered(answer: dict[str, Any]) -> str:
    def row(prediction: dict[str, Any]) -> list[str]:
        best = "(none of these)" if prediction["none_of_these"] else prediction["words"][0]["word"]
        words = ", ".join(f"{guess['word']} {guess['score']:.0%}" for guess in prediction["words"])
        return [prediction["clip"], best, " ".join([words, *(f"[{text}]" for text in prediction["warnings"])])]

    said = {"donor": "Its donor is synthetic.", "examples": "Its examples are synthetic."}
    notes = [said[part] for part in answer["synthetic_parts"]]
    if not answer["calibrated"]:
        notes.append("Its scores are not calibrated: add each word from a second signer.")
    return "\n".join([table(["clip", "answer", "best words"], map(row, answer["predictions"])), *notes])


COMMANDS = [recogniser]
