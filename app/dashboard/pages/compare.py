"""Two studies side by side."""

import json
from typing import Any

from dash import dcc, html

from signlab.app.charts.results import gains
from signlab.app.dashboard import components
from signlab.app.dashboard.routing import Page, Query
from signlab.app.links import link
from signlab.app.operations import reports
from signlab.app.store import Store


def _shown(value: Any) -> Any:
    return (
        html.Span("not set", className="muted")
        if value is None
        else html.Code(json.dumps(value, ensure_ascii=False)[:300])
    )


def compare(store: Store, _: Query, first: str, second: str) -> Any:
    both = reports.compare(store, first, second)
    rows = [[html.Code(row.key), _shown(row.first), _shown(row.second)] for row in both.differences]
    columns = [
        html.Div(
            [
                components.card(
                    [
                        dcc.Link(report.name, href=link("studies", report.id)),
                        *([" ", components.badge(report.synthetic_mark)] if report.synthetic else []),
                    ],
                    html.P(report.answer),
                ),
                components.chart(gains(report)),
            ]
        )
        for report in (both.first, both.second)
    ]
    return [
        components.heading("Two studies"),
        components.card(
            "What differs",
            components.table(["Key", both.first.name, both.second.name], rows)
            if rows
            else html.P("Nothing: the specs and the data are the same."),
        ),
        html.Div(columns, className="columns"),
    ]


PAGES = [Page("/studies/<first>/compare/<second>", compare)]
