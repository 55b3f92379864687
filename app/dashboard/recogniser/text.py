"""Plain words for what the rest of signlab says in a researcher's terms."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from dash import html

from signlab.app.dashboard import components
from signlab.app.dashboard.corpus.view import plural
from signlab.app.operations.recognisers import RecogniserRecord
from signlab.models.corpus.imports import Remark
from signlab.models.errors import listing
from signlab.models.recogniser.examples import spelling_hints

_FOR_RESEARCHERS = re.compile(r"(?<!\S)--[a-z]|`|published corpus|signlab [a-z]+ [a-z]+$|SIGNLAB_")
_PLAINER = {
    "A job that this one needs has failed: ": "",
    "videos or landmark files": "videos",
    "a video, a landmark file or a list of clips": "a video",
}
_UNFOLDED, _MOST_NAMED = 5, 300


def plain(message: str) -> str:
    """A message without its sentences for the command line, unless it has no others."""
    for technical, simple in _PLAINER.items():
        message = message.replace(technical, simple)
    sentences = re.split(r"(?<=[.?]) (?=[A-Z])", message)
    return " ".join(sentence for sentence in sentences if not _FOR_RESEARCHERS.search(sentence)) or message


def problem(message: str) -> html.Div:
    return components.notice(plain(message), "error")


def left_out(remarks: Iterable[Remark], heading: str = "left out") -> Any:
    """Every file by its name, under each reason."""
    files = defaultdict[str, list[str]](list)
    for remark in remarks:
        files[plain(remark.reason)].append(remark.file)
    if not (total := sum(map(len, files.values()))):
        return None
    listed = html.Ul([html.Li([html.B(listing(names, _MOST_NAMED)), f": {reason}"]) for reason, names in files.items()])
    summary = html.Summary(f"{plural(total, 'video')} {heading}")
    return components.notice(html.Details([summary, listed], open=total <= _UNFOLDED), "warning")


def warnings(record: RecogniserRecord) -> list[str]:
    """The record's. Details has those about donors in full."""
    found = []
    if "donor" in record.synthetic_parts:
        found.append("It was prepared on synthetic signs, and is no good for real ones. Make it again from videos.")
    if record.comparison and record.comparison.advice in record.warnings:
        found.append("Made another way, it would be right more often. Details says how.")
    return found + spelling_hints([word.word for word in record.vocabulary])


def accuracy(record: RecogniserRecord) -> str:
    """The verdict, with whom it holds for."""
    if (found := record.estimate) is None:
        return "How often it is right is not known yet: it can test itself once words have a second video."
    text = (
        f"It tested itself on {plural(found.clips, 'video')}, hiding each from itself in turn, and got "
        f"{found.accuracy:.0f}% right. On more such videos, expect {found.low:.0f} to {found.high:.0f}%. "
    )
    if record.basis == "on unseen signers":
        text += "Each person was tested as someone new."
    elif found.signer_disjoint:
        text += "It may have met these people before, so someone new may get less."
    else:
        text += "It may have been helped by other videos of the same people, so expect less with someone new."
    if untested := sum(not word.tested for word in record.vocabulary):
        text += f" {plural(untested, 'word')} had too few videos to be tested."
    return text
