"""The main results: gains, donors, accuracy against k, and occlusion."""

from typing import Any

from signlab.app.charts import results
from signlab.app.charts.occlusion import occlusion
from signlab.app.dashboard import components
from signlab.app.dashboard.study.view import TransferView
from signlab.models.transfer.report import tables


def render(view: TransferView) -> list[Any]:
    report = view.report
    if not report.cells:
        return [components.empty("No cells yet", "Gains show here as donors are trained and adapted to the targets.")]
    shots, by_shots = view.option(
        "Support clips a word", "shots", {None: "mean"} | {k: f"k = {k}" for k in report.shots}
    )
    scale, by_scale = view.option("Gain", "scale", {"absolute": "in points", "relative": "relative"})
    gains = results.gains(report, shots, scale == "relative")
    return [
        components.chart(gains, view.numbers(tables.gains(report, shots)), controls=[by_shots, by_scale]),
        view.card(tables.populations(report, shots)),
        components.chart(results.donors(report, shots), view.numbers(tables.accuracies(report, shots))),
        *(components.chart(results.by_shots(report, method)) for method in report.methods),
        components.chart(occlusion(report, "left")),
        components.chart(occlusion(report, "right"), view.numbers(tables.occlusion(report))),
    ]
