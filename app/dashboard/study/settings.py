"""A study's name, note and spec; comparing it with another; deleting it."""

from typing import Any

import tomli_w
from dash import Input, Output, State, callback, dcc, html

from signlab.app.dashboard import components
from signlab.app.dashboard.routing import current_store, navigate
from signlab.app.dashboard.runs.joining import joined_arms
from signlab.app.dashboard.study.view import StudyView
from signlab.app.links import link
from signlab.app.operations import donor_files, reports, studies
from signlab.app.store import Store
from signlab.app.study_kinds import kind_named, kind_of
from signlab.app.validation import parse
from signlab.app.viewer import only_study, viewer
from signlab.models.errors import InputError
from signlab.models.transfer.report.records import Report
from signlab.models.transfer.report.tables import donor_corpora


def render(view: StudyView[Any]) -> list[Any]:
    record = view.record
    return [
        *([] if viewer.get() else _controls(view.store, record)),
        joined_arms(view.store, record.id) if record.kind in reports.KINDS else None,
        components.card("Methods", html.P(kind_named(record.kind).methods(view.store, view.report))),
        view.card(donor_corpora(view.report)) if isinstance(view.report, Report) else None,
        _rerun(view.store, record) if record.kind == "transfer" else None,
        components.card("Spec", html.Pre(tomli_w.dumps(record.spec))) if record.spec else None,
    ]


def _rerun(store: Store, record: studies.StudyDetail) -> Any:
    path = link("studies", record.id, "export")
    caption = (
        "The export's folder rerun/ has the resolved spec, the versions, and the corpora that a colleague must supply. "
        "With the donors' files, they need not train any."
    )
    with_donors: Any = components.download("Export with donors", f"{path}?donors=true")
    if donor_files.of_format_1(store, [donor.id for donor in reports.plan_of(store, record.id).donors]):
        with_donors = components.link_button("Convert its donors of signlab 0.1.0, to export them", "/donors")
    buttons = [
        components.download("Export", path),
        with_donors if record.state == "done" and not only_study() else None,
    ]
    return components.card("Run it again elsewhere", html.Div(buttons, className="actions"), caption=caption)


def _controls(store: Store, record: studies.StudyDetail) -> list[Any]:
    question = f"Delete '{record.name}'? Other studies keep the work that they share with it."
    section = kind_named(record.kind).section
    delete = components.action(
        "Delete study", "DELETE", link("studies", record.id), confirm=question, then=link(section)
    )
    return [
        components.card(
            None,
            components.field("Name", dcc.Input(id="study-name", value=record.name)),
            components.field("Note", dcc.Textarea(id="study-note", value=record.note)),
            html.Div([html.Button("Save", id="study-save", className="button primary"), delete], className="actions"),
            html.Div(id="study-saved"),
            dcc.Store(id="study-id", data=record.id),
        ),
        _compare_with(store, record.id) if record.kind in reports.KINDS else None,
        components.card(
            "Show it to a colleague",
            html.Pre(f"signlab token create NAME --study {record.id}"),
            caption="This prints a read-only link that opens this study and nothing else.",
        ),
    ]


def _compare_with(store: Store, study: str) -> Any:
    others = [
        {
            "label": f"{other.name} ({components.moment(other.created)})",
            "value": link("studies", study, "compare", other.id),
        }
        for other in studies.list_studies(store, 1000)
        if other.id != study and other.kind in reports.KINDS
    ]
    placeholder = "Choose a study" if others else "There is no other study yet"
    return components.card(
        None, components.field("Compare with", dcc.Dropdown(id="compare-with", options=others, placeholder=placeholder))
    )


@callback(
    Output("study-saved", "children"),
    Input("study-save", "n_clicks"),
    State("study-id", "data"),
    State("study-name", "value"),
    State("study-note", "value"),
    prevent_initial_call=True,
)
def _save(_: int, study: str, name: str, note: str) -> Any:
    try:
        studies.change(current_store(), study, parse(studies.Changes, {"name": name or "", "note": note or ""}))
    except InputError as error:
        return components.notice(str(error), "error")
    return navigate(link(kind_of(current_store(), study).section, study))


@callback(Input("compare-with", "value"), prevent_initial_call=True)
def _compare(address: str | None) -> None:
    if address:
        navigate(address)
