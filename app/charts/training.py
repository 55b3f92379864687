"""Training curves, overlaid across jobs."""

from collections.abc import Sequence
from dataclasses import dataclass

from signlab.app.charts.records import Axis, Chart, Line, Mark, Panel, Points
from signlab.app.operations.jobs import Curve

_TITLES = {"loss": "Training loss", "accuracy": "Training accuracy (%)", "held_out_accuracy": "Held-out accuracy (%)"}


@dataclass(frozen=True)
class Run:
    title: str
    group: str  # in the legend
    colour: str
    curves: Sequence[Curve]


def training(runs: Sequence[Run], caption: str = "") -> Chart:
    found = {curve.name for run in runs for curve in run.curves}
    panels = []
    for name in [*(name for name in _TITLES if name in found), *sorted(found - _TITLES.keys())]:
        marks: list[Mark] = []
        for run, curve in [(one, own) for one in runs for own in one.curves if own.name == name]:
            marks.append(
                Line(curve.steps, curve.values, run.group, run.colour, width=1.6, opacity=0.85, hover=run.title)
            )
            marks.append(Points(curve.steps[-1:], curve.values[-1:], colour=run.colour, size=7))
        panels.append(Panel(_TITLES.get(name, name.replace("_", " ")), Axis("Epoch"), Axis(), marks, 220))
    return Chart("training", "Training", caption, panels)
