"""One recogniser: how good it is, a place to sign to it, and what to record next."""

from typing import Any

from dash import dcc, html

from signlab.app.dashboard import components
from signlab.app.dashboard.pages.recognisers_answer import live_outcome, player
from signlab.app.dashboard.routing import Page, Query
from signlab.app.links import link
from signlab.app.operations import recognisers
from signlab.app.operations.recognisers import RecogniserRecord
from signlab.app.store import Store
from signlab.models.recogniser.records import Word

_SHOWN_CONFUSIONS = 8


def detail(store: Store, query: Query, name: str) -> Any:
    content = [
        _live_summary(store, name),
        _capture(name, store.settings.max_upload_mb),
        live_outcome(store, name, query) if "job" in query else None,
        _live_words(store, name, query),
    ]
    return html.Div(content, className="recogniser")


def _summary(store: Store, name: str) -> Any:
    record = recognisers.get_recogniser(store, name)
    donor, marks = record.donor_title.removeprefix("Train "), [f"synthetic {part}" for part in record.synthetic_parts]
    if record.basis not in ("", "on unseen signers"):
        marks.append(record.basis)
    about = [
        *map(components.badge, marks),
        f"{record.words:,} words and {record.examples:,} examples, from {record.corpus}. ",
        dcc.Link(donor[:1].upper() + donor[1:], href=link("jobs", record.donor)) if record.donor else donor,
        f", mirroring '{record.mirroring}'.",
    ]
    path = link("recognisers", name)
    actions = [
        components.download("Export ONNX", f"{path}/export"),
        components.action(
            "Delete", "DELETE", path, confirm=f"Delete {name} and the clips added to it?", then="/recognisers"
        ),
    ]
    remarks = " ".join(record.remarks)
    return [
        components.heading(name, about, actions),
        components.card(None, html.P(html.B(record.verdict)), html.Small(remarks)),
    ]


def _capture(name: str, limit: int) -> html.Section:
    """assets/recogniser.js makes it work."""
    target: Any = {"data-recogniser": link("recognisers", name), "data-limit": str(limit)}
    lengths = [html.Option(f"{seconds} s", value=str(seconds)) for seconds in (3, 5, 8)]
    labelled: Any = {"aria-label": "Length of the recording"}
    controls = [
        html.Button("Record with the camera", id="capture-record", className="button primary"),
        html.Select(lengths, id="capture-seconds", className="button", **labelled),
        html.Button("Upload videos", id="capture-upload", className="button"),
    ]
    hint = "Sign one word, with your shoulders and hands in view. To add a word, sign it and name it under the answer."
    return html.Section(
        [
            html.H2("Sign to it"),
            html.P(hint, className="muted"),
            html.Div(controls, className="actions"),
            html.P(id="capture-status", role="status"),
            html.Video(id="capture-preview", autoPlay=True, muted=True),
        ],
        id="capture",
        className="card",
        **target,
    )


def _words(store: Store, name: str, query: Query) -> Any:
    record = recognisers.get_recogniser(store, name)
    ordered = sorted(record.vocabulary, key=lambda word: -1 if word.accuracy is None else word.accuracy)
    rows = [_word_row(name, word, query) for word in ordered[components.offset(query) :][: components.PAGE_SIZE]]
    table = components.table(["Word", "Examples", "Signers", "Right", ""], rows, labels=1)
    pager = components.pager(["recognisers", name], query, len(ordered))
    cards = [_confusions(record, query), components.card("Words", table, pager, caption="The weakest come first.")]
    return [_examples(record, query), html.Div(cards, className="columns")]


def _showing(name: str, query: Query, word: str, other: str | None = None) -> str:
    return link("recognisers", name, page=query.get("page"), word=word, other=other)


def _word_row(name: str, word: Word, query: Query) -> list[Any]:
    path, question = link("recognisers", name, "remove"), f"Remove '{word.word}' and its examples?"
    return [
        dcc.Link(word.word, href=_showing(name, query, word.word)),
        word.examples,
        word.signers or "–",
        "untested" if word.accuracy is None else f"{word.accuracy:.0f}%",
        components.action("Remove", "POST", path, {"words": [word.word]}, question),
    ]


def _examples(record: RecogniserRecord, query: Query) -> Any:
    players = [
        player(
            word.word, link("recognisers", record.name, "examples", str(word.first_example), revision=record.revision)
        )
        for word in record.vocabulary
        if word.word in (query.get("word"), query.get("other"))
    ]
    return components.card("Examples", html.Div(players, className="beside")) if players else None


def _confusions(record: RecogniserRecord, query: Query) -> Any:
    rows = [
        [
            [
                dcc.Link(" / ".join(pair.words), href=_showing(record.name, query, *pair.words)),
                *([" ", components.badge("mirror pair")] if pair.mirror_pair else []),
                html.Small(pair.advice),
            ],
            f"{pair.mistakes} of {pair.tested}",
        ]
        for pair in record.confusions
    ]
    title, header = "What to record next", ["Confused words", "Mistakes"]
    if not rows:
        text = "It confused no words in its trials." if record.estimate else "Each word, with a second signer."
        return components.card(title, caption=text)
    first, rest = rows[:_SHOWN_CONFUSIONS], rows[_SHOWN_CONFUSIONS:]
    more = components.folded(f"{len(rest)} more", components.table(header, rest, labels=1)) if rest else None
    return components.card(
        title, components.table(header, first, labels=1), more, caption="Choose a pair to see both signs."
    )


def _revision(store: Store, name: str, *_: Any) -> str | None:
    return recognisers.revisions(store).get(name)


_live_summary = components.live("recogniser-summary", _summary, _revision)
_live_words = components.live("recogniser-words", _words, _revision)

PAGES = [Page("/recognisers/<name>", detail)]
