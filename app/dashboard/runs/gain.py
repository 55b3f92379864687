"""Two groups of runs and a metric: the gain, with its interval, noise floor and verdict."""

from typing import Any

from dash import dcc, html

from signlab.app.charts.runs import gain_chart
from signlab.app.dashboard import components
from signlab.app.dashboard.runs.view import RunsView, exports, fields, group_keys, key_options
from signlab.app.links import link
from signlab.app.operations import run_gains, run_keys
from signlab.app.operations.run_gains import GainRequest, Group

_NEEDED = ("by", "baseline", "arm", "metric")


def _chosen(view: RunsView) -> dict[str, Any]:
    """From the address, whose `metric` is the curves'. Nothing is guessed, since a comparison is to be planned."""
    names = {"by": "by", "baseline": "baseline", "arm": "arm", "metric": "measure"}
    return {name: view.query.get(given) for name, given in names.items()}


def controls(view: RunsView) -> Any:
    chosen, runs = _chosen(view), view.runs
    groups = run_keys.grouped(runs, run_keys.resolve(chosen["by"], view.every, "by")) if chosen["by"] else {}
    values = {name: f"{name} ({len(own)} {'run' if len(own) == 1 else 'runs'})" for name, own in groups.items()}
    measures = key_options(run_keys.measures(runs))
    better = view.query.get("better") or run_gains.direction(run_keys.short(chosen["metric"] or ""))
    directions = {"higher": "higher", "lower": "lower"}
    return [
        fields(
            view.dropdown("Groups by", "by", key_options(group_keys(runs)), "Choose", drops=("baseline", "arm")),
            view.dropdown("Baseline", "baseline", values, "Choose"),
            view.dropdown("Compared with it", "arm", values, "Choose"),
            view.dropdown("Metric", "measure", measures, "Choose", drops=("better",)),
        ),
        html.Div(
            components.choice("Better is", directions, better, lambda v: view.link(better=v)), className="controls"
        ),
    ]


def body(view: RunsView) -> Any:
    if not all((chosen := _chosen(view)).values()):
        return components.empty(
            "Is the difference real?",
            "Choose two groups and a metric. Each group needs two seeds or more, which show how far luck alone goes.",
        )
    request = view.request(GainRequest, **chosen)
    if not (request.better or run_gains.direction(run_keys.short(request.metric))):
        return components.notice(
            f"Choose above whether a higher or a lower {run_keys.short(request.metric)} is better."
        )
    found = run_gains.gain_among(view.runs, request)
    warnings = [components.notice(text, "warning") for text in found.warnings]
    table = components.table(["Group", "Run", found.metric], [*_rows(found.baseline), *_rows(found.arm)], labels=2)
    return [
        html.Section([html.P([components.badge(found.verdict), found.answer]), *warnings], className="card answer"),
        components.chart(gain_chart(found), components.folded("The numbers", table), exports("gain", request)),
    ]


def _rows(group: Group) -> list[list[Any]]:
    counted = [(seed.runs[0], seed.name, f"{seed.value:.6g}") for seed in group.seeds]
    left_out = [(run.id, run.name, f"left out: {run.cause}") for run in group.left_out]
    return [[group.label, dcc.Link(name, href=link("runs", id)), text] for id, name, text in counted + left_out]
