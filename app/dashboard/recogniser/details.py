"""A recogniser's history, and what a researcher would ask of it: its estimate, its donor and which does best."""

from typing import Any

from dash import dcc, html

from signlab.app.dashboard import components
from signlab.app.dashboard.corpus.view import plural
from signlab.app.dashboard.routing import Query
from signlab.app.links import link
from signlab.app.operations import corpora, recognisers
from signlab.app.operations.recognisers import RecogniserRecord
from signlab.app.store import Store
from signlab.models.recogniser.records import Candidate, Comparison

_BEFORE = {
    "build": "Before it was replaced",
    "add": "Before videos were taught",
    "remove": "Before videos were removed",
    "move": "Before videos were moved",
    "restore": "Before you went back",
}


def history(store: Store, name: str, _: Query) -> Any:
    record, path = recognisers.get_recogniser(store, name), link("recognisers", name, "restore")

    def row(title: str, words: int, examples: int, time: float, button: Any) -> list[Any]:
        about = f"{plural(words, 'word')} in {plural(examples, 'video')}, from {components.moment(time)}"
        return [[html.B(title), html.Small(about)], button]

    rows = [row("Now", record.words, record.examples, record.updated, None)]
    for past in record.earlier:
        back = components.action("Go back to this", "POST", path, {"revision": past.revision})
        rows.append(row(_BEFORE[past.ended_by], past.words, past.examples, past.updated, back))
    caption = "Going back can itself be undone here." if record.earlier else "It has not been changed yet."
    return components.card("History", components.listing(["Version", ""], rows), caption=caption)


def details(store: Store, name: str, _: Query) -> Any:
    record = recognisers.get_recogniser(store, name)
    donor: Any = "None: signlab's own starter describes the clips."
    if record.donor:
        title = record.donor_title.removeprefix("Train ")
        donor = dcc.Link(title[:1].upper() + title[1:], href=link("jobs", record.donor))
    corpus: Any = record.corpus
    if has_corpus := record.corpus in corpora.versions(store):
        corpus = dcc.Link(record.corpus, href=link("corpora", record.corpus))
    facts = components.table(["Corpus", "Donor", "Mirroring"], [[corpus, donor, record.mirroring]])
    export = components.download("Export ONNX", link("recognisers", name, "export"))
    return [
        components.card("Accuracy", html.P(html.B(record.verdict)), html.Small(" ".join(record.remarks))),
        _comparison(record, record.comparison, has_corpus) if record.comparison else None,
        components.card("What it is made of", facts, export),
    ]


def _comparison(record: RecogniserRecord, found: Comparison, has_corpus: bool) -> html.Section:
    def row(candidate: Candidate) -> list[Any]:
        marks = ["in use"] if candidate.used else []
        if not candidate.checked:
            marks.append("donor not checked")
        address = link("recognisers", name=record.name, corpus=record.corpus, donor=candidate.donor or "none")
        use = components.link_button("Build with it", address) if has_corpus and not candidate.used else None
        return [[candidate.name, " ", *map(components.badge, marks)], f"{candidate.accuracy:.0f}%", use]

    return components.card(
        "Which donor does best",
        html.P(found.advice),
        components.table(["Donor", f"Right, of {found.clips:,} clips", ""], map(row, found.candidates), labels=1),
        *(html.P(f"Not compared: {one.name}. {one.reason}", className="muted") for one in found.excluded),
    )
