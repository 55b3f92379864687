"""A recogniser's words, and each word's examples to play, move and remove."""

from typing import Any

from dash import dcc, html

from signlab.app.dashboard import components, players
from signlab.app.dashboard.corpus.view import plural
from signlab.app.dashboard.routing import Query
from signlab.app.links import link
from signlab.app.operations import recognisers, recognisers_teaching
from signlab.app.operations.recognisers import RecogniserRecord
from signlab.app.operations.recognisers_teaching import Example
from signlab.app.store import Store
from signlab.models.recogniser.records import Word

_TILES = 12
_SHOWN_CONFUSIONS = 8


def word_link(name: str, word: str, kind: str = "") -> dcc.Link:
    return dcc.Link(word, href=link("recognisers", name, view="words", word=word), className=kind)


def move_button(name: str, clip: str, word: str) -> html.Button | None:
    path, body = link("recognisers", name, "move"), {"clips": [clip], "word": word}
    return components.action(f"Move it to “{word}”", "POST", path, body, then=_following(name, {"word": word}))


def _following(name: str, query: Query) -> str:
    """This view again, following the job that a button starts."""
    kept = {key: query.get(key) for key in ("word", "other", "search", "page")}
    return link("recognisers", name, view="words", **kept) + "&job={id}"


def render(store: Store, name: str, query: Query) -> Any:
    record = recognisers.get_recogniser(store, name)
    if chosen := [word.word for word in record.vocabulary if word.word in (query.get("word"), query.get("other"))]:
        back = components.link_button("All words", link("recognisers", name, view="words"))
        return [*(_examples(store, name, word, query) for word in chosen), back]
    return html.Div([_listing(record, query), _confusions(record)], className="columns")


def _listing(record: RecogniserRecord, query: Query) -> html.Section:
    name, search = record.name, query.get("search", "").strip().casefold()
    found = [word for word in record.vocabulary if search in word.word.casefold()]
    if search:
        found.sort(key=lambda word: (not word.word.casefold().startswith(search), word.word.casefold()))
    else:
        found.sort(key=lambda word: (-1 if word.accuracy is None else word.accuracy, word.word.casefold()))
    kept = {"view": "words"} | {key: query[key] for key in ("search", "page") if key in query}
    rows = [_word_row(name, word, kept) for word in found[components.offset(query) :][: components.PAGE_SIZE]]
    box = components.address_input(query, "search", "Find a word", drops=["job", "word", "other"])
    return components.card(
        plural(len(found), "word"),
        html.Div(box, className="typed"),
        components.table(["Word", "Videos", "People", "Right", ""], rows, labels=1) if rows else None,
        components.pager(["recognisers", name], kept, len(found)),
        caption="Choose a word to see its videos." + (" The weakest come first." if record.estimate else ""),
    )


def _word_row(name: str, word: Word, query: Query) -> list[Any]:
    path, question = link("recognisers", name, "remove"), f"Remove “{word.word}” and its videos?"
    return [
        word_link(name, word.word),
        word.examples,
        word.signers or "–",
        "untested" if word.accuracy is None else f"{word.accuracy:.0f}%",
        components.action("Remove", "POST", path, {"words": [word.word]}, question, _following(name, query)),
    ]


def _examples(store: Store, name: str, word: str, query: Query) -> html.Section:
    own = recognisers_teaching.list_examples(store, name, word)
    own.sort(key=lambda example: (example.suggested is None, not example.added))
    start = min(components.offset(query, _TILES), (len(own) - 1) // _TILES * _TILES)
    kept = {key: value for key, value in query.items() if key != "job"}
    everything = {"clips": [example.clip for example in own]}
    return components.card(
        f"“{word}”: {plural(len(own), 'video')}",
        html.Div([_tile(store, name, one, query) for one in own[start : start + _TILES]], className="tiles beside"),
        components.pager(["recognisers", name], kept, len(own), _TILES),
        components.typed_action(
            "Rename the word", "New name", link("recognisers", name, "move"), everything, "word", _following(name, {})
        ),
    )


def _tile(store: Store, name: str, example: Example, query: Query) -> html.Div:
    body, then, doubt = {"clips": [example.clip]}, _following(name, query), None
    if example.suggested:
        move = html.Div(move_button(name, example.clip, example.suggested), className="actions")
        doubt = components.notice([f"This looks very like “{example.suggested}”.", move], "warning")
    parts = [
        players.example(store, ", by ".join(filter(None, (example.clip, example.signer))), name, example.clip),
        doubt,
        components.typed_action("Move", "Another word", link("recognisers", name, "move"), body, "word", then),
        components.action("Remove", "POST", link("recognisers", name, "remove"), body, then=then),
    ]
    return html.Div(parts, className="tile")


def _confusions(record: RecogniserRecord) -> html.Section:
    rows = [
        [
            [
                dcc.Link(
                    " / ".join(pair.words),
                    href=link("recognisers", record.name, view="words", word=pair.words[0], other=pair.words[1]),
                ),
                *([" ", components.badge("mirror pair")] if pair.mirror_pair else []),
                html.Small(pair.advice),
            ],
            f"{pair.mistakes} of {pair.tested}",
        ]
        for pair in record.confusions
    ]
    title, header = "What to record next", ["Confused words", "Mistakes"]
    if not rows:
        caption = "It confused no words in its tests." if record.estimate else "Each word again, by a second person."
        return components.card(title, caption=caption)
    first, rest = rows[:_SHOWN_CONFUSIONS], rows[_SHOWN_CONFUSIONS:]
    more = components.folded(f"{len(rest)} more", components.table(header, rest, labels=1)) if rest else None
    return components.card(
        title, components.table(header, first, labels=1), more, caption="Choose a pair to see both signs."
    )
