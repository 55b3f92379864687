"""What a reviewer would ask: the floors, in-language accuracy, the audit, donor size, signers, and enough donors."""

from typing import Any

from dash import Input, Output, State, callback, dcc, html

from signlab.app.charts import results
from signlab.app.dashboard import components
from signlab.app.dashboard.routing import current_store
from signlab.app.dashboard.study.view import TransferView
from signlab.app.links import link
from signlab.app.operations import reports
from signlab.app.operations.studies import StudyDetail
from signlab.models.transfer.report import tables
from signlab.models.transfer.report.records import Advice
from signlab.models.transfer.report.text import advised, joined, level


def render(view: TransferView) -> list[Any]:
    report, trained = view.report, view.record.kind == "transfer"
    sizes = set(view.record.spec.get("donor_sizes", ()))
    unasked = [
        f"{what}: clone the study and add {key}."
        for what, key, asked in (
            ("To repeat the gains on well-tracked clips only", "audit = true", report.audits),
            ("To see the gain against donor size", "donor_sizes = [0.5, 1.0]", sizes - {1}),
        )
        if trained and not asked
    ]
    return [
        view.card(tables.floor_gains(report)),
        components.chart(results.in_language(report), view.table(tables.in_language(report))),
        components.chart(results.audit(report), view.numbers(tables.audit_gains(report))),
        view.card(tables.audits(report)),
        components.chart(results.scaling(report), view.numbers(tables.scaling(report))),
        components.chart(results.signers(report), view.numbers(tables.signers(report))),
        view.card(tables.targets(report)),
        *map(components.notice, unasked),
    ]


def more_donors(record: StudyDetail) -> Any:
    """Outside the part of the page that follows the study, so that a gain being typed is never wiped."""
    gain = dcc.Input(
        id="wanted-gain", type="number", min=0.01, max=100, step="any", placeholder="as measured", debounce=0.4
    )
    return components.card(
        "How many donors would it take?",
        html.Div(components.field("True gain (points)", gain), style={"maxWidth": "14rem"}),
        html.Div(id="advice"),
        dcc.Store(id="advice-of", data=[record.id, record.kind == "transfer"]),
        caption="To find a true gain of this size four times in five, if the noise is as seen so far. "
        "Adding donors reuses all that exists. But it is a further look at results that you have seen, so the interval "
        f"widens to keep false alarms rare: to {level(2)} at the second look, and {level(3)} at the third. Add all "
        "that you need at once.",
    )


def _advice(study: str, rows: list[Advice], trained: bool, searching: list[str]) -> Any:
    def add(more: int | None, look: int = 1) -> Any:
        if not (more and trained):
            return None
        cost = f"This will be look {look}, with a {level(look)} interval in place of a {level(max(1, look - 1))} one."
        question = f"Add {more} donors to each arm? {cost}" if look > 1 else ""
        address = link("studies", study, "donors")
        return components.action(f"Add {more} to each arm", "POST", address, {"more": more}, confirm=question)

    if searching:
        return html.P(f"Donors can be added once the search of {joined(searching)} has a winner.")
    if not rows:
        return html.Div([html.P("The noise cannot be measured until each arm has two donors that differ."), add(2)])
    return components.table([], [[advised(row), add(row.more, row.next_look)] for row in rows], labels=1)


@callback(
    Output("advice", "children"), Input("wanted-gain", "value"), Input("study-seen", "data"), State("advice-of", "data")
)
def _advise(gain: float | None, _: Any, of: list[Any]) -> Any:
    store, (study, trained) = current_store(), of
    return _advice(study, reports.advice(store, study, gain or None), trained, reports.plan_of(store, study).searching)
