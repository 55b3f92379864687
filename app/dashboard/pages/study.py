"""One study: its answer, and a tab for each kind of evidence."""

from typing import Any

from dash import dcc, html

from signlab.app.dashboard import components
from signlab.app.dashboard.curves import live_curves
from signlab.app.dashboard.pages.studies import address
from signlab.app.dashboard.routing import Page, Query
from signlab.app.dashboard.study import cells, checks, mechanism, results, settings
from signlab.app.dashboard.study.view import View
from signlab.app.links import link
from signlab.app.operations import reports, studies
from signlab.app.store import Store
from signlab.app.store.tables import ACTIVE
from signlab.app.viewer import viewer
from signlab.models.transfer.report.records import Report

_TABS = {"results": results, "checks": checks, "mechanism": mechanism, "cells": cells, "settings": settings}


def _actions(record: studies.StudyDetail) -> list[Any]:
    actions: list[Any] = []
    if record.state in ACTIVE:
        question = "Cancel this study? What is finished is kept, and you can carry on later."
        actions.append(components.action("Cancel", "POST", link("studies", record.id, "cancel"), confirm=question))
    elif record.state != "done":
        actions.append(components.action("Retry", "POST", link("studies", record.id, "retry")))
    if record.kind == "transfer" and not viewer.get():
        actions.append(components.link_button("Jobs", link("jobs", study=record.id)))
        actions.append(components.link_button("Clone", link("studies", "new", clone=record.id)))
    return [*actions, components.download("Export for a paper", link("studies", record.id, "export"))]


def _answer(report: Report, record: studies.StudyDetail) -> html.Section:
    failures = [
        components.notice(
            [dcc.Link(failure.title, href=link("jobs", failure.job)), f" failed: {failure.error}"], "error"
        )
        for failure in report.failures[:3]
    ]
    more = len(report.failures) - len(failures)
    notes = html.Ul([html.Li(note) for note in report.notes])
    return html.Section(
        [
            html.P(report.answer),
            components.progress(record.progress) if record.state in ACTIVE else None,
            *failures,
            components.notice(f"{more} more jobs failed.", "error") if more else None,
            *(components.notice(warning, "warning") for warning in report.warnings),
            components.folded(f"Notes on the data ({len(report.notes)})", notes) if report.notes else None,
        ],
        className="card answer",
    )


def _body(store: Store, study: str, query: Query) -> Any:
    record, report = studies.get_study(store, study), reports.report(store, study)
    tab = query["view"] if query.get("view") in _TABS else "results"
    names = {name: name.title() for name in _TABS if record.kind == "transfer" or name != "mechanism"}
    marks = [components.badge(record.state), *[components.badge("synthetic")] * record.synthetic, record.about]
    return [
        components.heading(record.name, marks, _actions(record)),
        _answer(report, record),
        record.note and components.notice(record.note),
        components.choice("", names, tab, lambda name: link("studies", study, view=name), kind="tabs"),
        *_TABS[tab].render(View(store, report, record, query)),
    ]


def _stamp(store: Store, study: str, query: Query) -> Any:
    record = studies.get_study(store, study)
    return (
        None if query.get("view") == "settings" else (record.state, record.jobs.get("done"), record.jobs.get("failed"))
    )


_live_body = components.live("study", _body, _stamp, seconds=3)


def study_page(store: Store, query: Query, study: str) -> Any:
    record = studies.get_study(store, study)
    if record.kind not in reports.KINDS:
        return dcc.Location(id="elsewhere", href=address(record))
    tab = query.get("view", "results")
    return [
        _live_body(store, study, query),
        live_curves(store, study) if tab == "results" and record.kind == "transfer" else None,
        checks.more_donors(record) if tab == "checks" and len(reports.plan_of(store, study).arms) > 1 else None,
    ]


PAGES = [Page("/studies/<study>", study_page, shareable=True)]
