"""The list of recognisers, and the form that builds one."""

from typing import Any

from dash import Input, Output, State, callback, dcc, html, no_update

from signlab.app.dashboard import components
from signlab.app.dashboard.routing import Page, Query, current_store, navigate
from signlab.app.links import link
from signlab.app.operations import corpora, donors, jobs, recognisers
from signlab.app.operations.recognisers import BuildRequest, RecogniserRecord
from signlab.app.store import Store
from signlab.app.validation import parse
from signlab.models.errors import InputError

_FIELDS = ("name", "donor", "corpus", "mirroring")
_MIRRORINGS = {
    "both": "both: match each clip in a mirror too",
    "motion": "motion: the paper's rule",
    "tracked-motion": "tracked-motion: the rule, gaps skipped",
    "none": "none: take clips as they are",
    "always": "always: mirror every clip",
}


def overview(store: Store, query: Query) -> Any:
    return [
        components.heading("Recognisers", "A donor and a few clips a word make a recogniser. Nothing is trained."),
        _live_list(store, query.get("job")),
        _form(store, query),
    ]


def _list(store: Store, started: str | None) -> Any:
    building = {job.id: job for job in recognisers.under_way(store)}
    if started:
        building[started] = jobs.get_job(store, started)
    rows = [_row(record) for record in recognisers.list_recognisers(store)]
    table = components.table(["Recogniser", "Words", "Examples", "Accuracy"], rows, labels=1)
    return [*map(_building, building.values()), components.card(None, table) if rows else None]


def _stamp(store: Store, started: str | None) -> Any:
    latest = jobs.list_jobs(store, kind="recogniser.build", limit=20)
    return [(job.id, job.state, job.progress) for job in latest], recognisers.revisions(store)


_live_list = components.live("recognisers", _list, _stamp, seconds=1)


def _building(job: jobs.JobRecord) -> Any:
    if name := (getattr(job, "result", None) or {}).get("recogniser"):
        return components.card(
            f"{name} is ready", components.link_button("Try it", link("recognisers", name), primary=True)
        )
    if job.state in ("failed", "cancelled"):
        return components.notice(f"{job.title}: {job.error or 'cancelled.'}", "error")
    return components.card(job.title, components.progress(job.progress))


def _row(record: RecogniserRecord) -> list[Any]:
    title = [
        dcc.Link(record.name, href=link("recognisers", record.name)),
        " ",
        *(components.badge(f"synthetic {part}") for part in record.synthetic_parts),
        html.Small(f"From {record.corpus}"),
    ]
    accuracy: Any = "unknown"
    if found := record.estimate:
        accuracy = [f"{found.accuracy:.1f}%", html.Small(record.basis)]
    return [title, f"{record.words:,}", f"{record.examples:,}", accuracy]


def _form(store: Store, query: Query) -> Any:
    if not (finished := donors.list_donors(store, limit=1000)):
        text = "A recogniser borrows its encoder from a donor. The arm 'best' suits it."
        return components.empty("Train a donor first", text, components.link_button("Donors", "/donors", primary=True))
    by_id = {donor.id: f"{donor.name} ({donor.id[:6]}{', synthetic' if donor.synthetic else ''})" for donor in finished}
    by_name = {
        c["name"]: f"{c['name']}{' (synthetic)' if c['synthetic'] else ''}: {c['words']} words"
        for c in corpora.list_corpora(store)
    }

    def dropdown(name: str, options: dict[str, str], value: str | None, **more: Any) -> dcc.Dropdown:
        listed: Any = [{"value": key, "label": label} for key, label in options.items()]
        return dcc.Dropdown(id=f"build-{name}", options=listed, value=value, **more)

    fields = [
        components.field("Name", dcc.Input(id="build-name", placeholder="Greetings")),
        components.field("Donor", dropdown("donor", by_id, query.get("donor", finished[0].id), clearable=False)),
        components.field("Corpus", dropdown("corpus", by_name, query.get("corpus")), "Its clips become the examples."),
        components.field("Mirroring", dropdown("mirroring", _MIRRORINGS, None, placeholder="The donor's")),
    ]
    button = html.Button("Build", id="build-start", className="button primary")
    return components.card("New recogniser", html.Div(fields, className="fields"), html.Div(id="build-problem"), button)


@callback(
    Output("build-problem", "children"),
    Input("build-start", "n_clicks"),
    *(State(f"build-{name}", "value") for name in _FIELDS),
    running=[(Output("build-start", "disabled"), True, False)],
    prevent_initial_call=True,
)
def _build(_clicks: int, *values: str | None) -> Any:
    try:
        request = parse(BuildRequest, {name: value for name, value in zip(_FIELDS, values, strict=True) if value})
        navigate(link("recognisers", job=recognisers.start_build(current_store(), request).id))
    except InputError as error:
        return components.notice(str(error), "error")
    return no_update


PAGES = [Page("/recognisers", overview, "Recognisers", 30)]
