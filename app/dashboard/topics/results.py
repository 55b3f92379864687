"""The paper's two tables with ours beside them, and the charts of accuracy."""

from collections.abc import Callable
from typing import Any

from dash import html

from signlab.app.charts import topics as charts
from signlab.app.dashboard import components
from signlab.app.dashboard.topics.view import TopicView
from signlab.models.topics import text as topic_text
from signlab.models.topics.published import PaperResult
from signlab.models.topics.report import TopicReport, TopicResult


def render(view: TopicView) -> list[Any]:
    report = view.report
    beside = " The paper's figures are in grey." if report.published else ""
    cost_note = (
        f" Ours are of the preset '{report.preset}'. The paper does not say at what length it counted, and its "
        "PerceiverIO's parameters for I3D and transcripts appear swapped."
    )
    return [
        components.chart(charts.intervals(report), view.numbers(topic_text.results_table(report))),
        components.card(
            "Test accuracy (%)",
            _grid(report, _accuracy),
            caption=f"Mean ± standard deviation over runs, on {report.test_videos}.{beside}",
        ),
        components.card(
            "Parameters · FLOPs · parameters per 10,000 FLOPs",
            _grid(report, _cost),
            caption=f"Measured from each model, for one prediction.{beside}{cost_note if report.published else ''}",
        ),
        components.chart(charts.against_flops(report)),
    ]


def _accuracy(row: TopicResult | PaperResult) -> str:
    return (
        f"{row.accuracy:.2f} ± {row.sd:.2f}"
        if isinstance(row, PaperResult)
        else topic_text.spread(row.accuracy, row.sd)
    )


def _cost(row: TopicResult | PaperResult) -> str:
    if isinstance(row, PaperResult):
        return f"{topic_text.count(row.parameters)} · {row.flops / 1e9:.2f}B · {row.ratio:.2f}"
    if not row.flops:
        return "none"
    ratio = 1e4 * row.parameters / row.flops
    return " · ".join(
        [
            *map(topic_text.count, (row.parameters, row.flops)),
            f"{ratio:.2f}" if ratio < 100 else topic_text.count(ratio),
        ]
    )


def _grid(report: TopicReport, text: Callable[[TopicResult | PaperResult], str]) -> Any:
    """Features down, architectures across. The paper's rows that this study lacks come last."""
    ours = {(result.features, result.architecture): result for result in report.results}
    ours_of_row = {result.published.features: result.features for result in report.results if result.published}
    theirs = {(ours_of_row.get(p.features, p.features), p.architecture): p for p in report.published}
    features, architectures = (list(dict.fromkeys(key[i] for key in [*ours, *theirs])) for i in (0, 1))

    def cell(key: tuple[str, str]) -> list[Any]:
        own = [html.B(text(ours[key]))] if key in ours else []
        return own + ([html.Small(f"paper {text(theirs[key])}")] if key in theirs else [])

    rows = [[topic_text.name(name), *(cell((name, a)) for a in architectures)] for name in features]
    return components.table(["Features", *map(topic_text.name, architectures)], rows, labels=1)
