"""A run's name, notes, group and tags, and deleting it."""

from typing import Any

from dash import Input, Output, State, callback, dcc, html

from signlab.app.dashboard import components
from signlab.app.dashboard.routing import current_store, navigate
from signlab.app.links import link
from signlab.app.operations import run_editing
from signlab.app.operations.run_views import RunDetail
from signlab.app.runs.records import RunEdit
from signlab.app.validation import parse
from signlab.models.errors import InputError


def form(run: RunDetail) -> Any:
    question = f"Delete '{run.name}' with its points and files? This cannot be undone."
    back = link("runs", project=run.project)
    delete = components.action("Delete run", "DELETE", link("runs", run.id), confirm=question, then=back)
    return components.card(
        None,
        components.field("Name", dcc.Input(id="run-name", value=run.name)),
        components.field("Group", dcc.Input(id="run-group", value=run.group or "")),
        components.field("Tags", dcc.Textarea(id="run-tags", value="\n".join(run.tags)), "One a line."),
        components.field("Notes", dcc.Textarea(id="run-notes", value=run.notes)),
        html.Div([html.Button("Save", id="run-save", className="button primary"), delete], className="actions"),
        html.Div(id="run-saved"),
        dcc.Store(id="run-id", data=run.id),
    )


@callback(
    Output("run-saved", "children"),
    Input("run-save", "n_clicks"),
    State("run-id", "data"),
    *(State(f"run-{name}", "value") for name in ("name", "group", "tags", "notes")),
    prevent_initial_call=True,
)
def _save(_: int, run: str, name: str | None, group: str | None, tags: str | None, notes: str | None) -> Any:
    listed = list(dict.fromkeys(filter(None, map(str.strip, (tags or "").splitlines()))))
    changes = {"name": name or "", "group": (group or "").strip() or None, "tags": listed, "notes": notes or ""}
    try:
        run_editing.edit(current_store(), run, parse(RunEdit, changes))
    except InputError as error:
        return components.notice(str(error), "error")
    return navigate(link("runs", run))
