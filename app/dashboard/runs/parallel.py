"""Runs as parallel coordinates."""

from typing import Any

from signlab.app.charts.runs import DEFAULT_AXES, parallel_chart
from signlab.app.dashboard import components
from signlab.app.dashboard.runs.view import RunsView, exports, fields, key_options
from signlab.app.operations import run_keys, run_views
from signlab.app.operations.run_views import KeyView


def controls(view: RunsView) -> Any:
    options = key_options([*run_keys.differing(view.runs), *run_keys.measures(view.runs), "group", "state", "seconds"])
    shown = run_views.shown_keys(view.runs, (), *DEFAULT_AXES)
    return fields(view.dropdown("Axes (the last gives the colour)", "axis", options, "", multi=True, default=shown))


def body(view: RunsView) -> Any:
    given = view.query["axis"].split(components.LIST_SEPARATOR) if "axis" in view.query else []
    request = view.request(KeyView, key=given)
    chart = parallel_chart(view.runs, run_views.shown_keys(view.runs, request.key, *DEFAULT_AXES))
    return components.chart(chart, exports("parallel", request)) or components.notice(
        "This needs two axes, such as a config key in which runs differ and a result."
    )
