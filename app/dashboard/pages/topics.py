"""Topic studies: their list, and one study with a tab for each kind of evidence."""

from typing import Any

from dash import dcc, html

from signlab.app.dashboard import components
from signlab.app.dashboard.routing import Page, Query
from signlab.app.dashboard.topics import asking, attention, confusions, form, results, search
from signlab.app.dashboard.topics.view import View
from signlab.app.links import link
from signlab.app.operations import studies, topics
from signlab.app.store import Store
from signlab.app.store.tables import ACTIVE

_TABS = {"results": results, "search": search, "confusions": confusions, "attention": attention, "try": asking}
_LISTED = 1000  # studies of any kind, among which the topic studies are sought


def _own_studies(store: Store) -> list[studies.StudyRecord]:
    return [study for study in studies.list_studies(store, _LISTED) if study.kind == topics.KIND]


def _table(store: Store) -> Any:
    rows = [
        [
            [dcc.Link(html.B(study.name), href=link("topics", study.id)), html.Small(study.about)],
            components.progress(study.progress) if study.state == "running" else components.badge(study.state),
            components.moment(study.created),
        ]
        for study in _own_studies(store)
    ]
    return components.card(None, components.listing(["Study", "State", "Started"], rows)) if rows else None


_live_table = components.live(
    "topics", _table, lambda store: [(s.id, s.state, s.progress) for s in _own_studies(store)]
)


def topic_list(store: Store, _query: Query) -> Any:
    about = "What a whole video of continuous signing is about, from its poses, features or transcript."
    return [components.heading("Topics", about), _live_table(store), form.render(store)]


def _actions(record: studies.StudyDetail) -> list[Any]:
    actions: list[Any] = [components.link_button("Jobs", link("jobs", study=record.id))]
    if record.state in ACTIVE:
        question = "Cancel this study? What is finished is kept, and you can carry on later."
        return [*actions, components.action("Cancel", "POST", link("studies", record.id, "cancel"), confirm=question)]
    if record.state != "done":
        actions.append(components.action("Retry", "POST", link("studies", record.id, "retry")))
    delete = components.action(
        "Delete", "DELETE", link("studies", record.id), confirm="Delete this study?", then="/topics"
    )
    return [*actions, components.download("Results as CSV", link("topics", record.id, "results.csv")), delete]


def _tab(query: Query) -> str:
    return query["view"] if query.get("view") in _TABS else "results"


def _body(store: Store, study: str, query: Query) -> Any:
    record, report, tab = studies.get_study(store, study), topics.report(store, study), _tab(query)
    marks = [
        components.badge(record.state),
        *[html.Span("constructed", className="badge synthetic")] * report.constructed,
    ]
    summary = [
        html.P(report.answer),
        components.progress(record.progress) if record.state in ACTIVE else None,
        report.error and components.notice(report.error, "error"),
        *map(components.notice, report.notes if tab == "results" else []),
    ]
    view, names = View(store, report, {**query, "view": tab}), {name: name.title() for name in _TABS}
    shown = _TABS[tab if report.results else "search"].render(view)
    return [
        components.heading(record.name, [*marks, record.about], _actions(record)),
        html.Section(summary, className="card answer"),
        record.note and components.notice(record.note),
        components.choice("", names, tab, lambda name: view.link(view=name, job=None), "tabs")
        if report.results
        else None,
        *shown,
    ]


def _stamp(store: Store, study: str, query: Query) -> Any:
    """A tab in which one types or chooses is left alone, once it has something to show."""
    record = studies.get_study(store, study)
    if _tab(query) in ("attention", "try"):
        return bool(topics.report(store, study).results)
    return record.state, record.jobs, round(record.progress, 2)


_live_body = components.live("topic-study", _body, _stamp, seconds=3)

PAGES = [
    Page("/topics", topic_list, "Topics", 40),
    Page("/topics/<study>", lambda store, query, study: _live_body(store, study, query)),
]
