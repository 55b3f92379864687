"""What a topic study's charts show."""

import math
from collections.abc import Sequence

from signlab.app.charts import colours
from signlab.app.charts.records import Axis, Chart, Line, Mark, Panel, Points, Symbol
from signlab.app.operations.topics import SearchCurves
from signlab.models.topics import text as topic_text
from signlab.models.topics.report import TopicReport, TopicResult

COLOURS = {
    "lstm": colours.BLUE,
    "transformer": colours.VERMILION,
    "perceiver": colours.GREEN,
    "best": "#332288",
    "tfidf": colours.ORANGE,
    "majority": colours.MUTED,
}
_SYMBOLS: list[Symbol] = ["circle", "square", "triangle-up", "diamond", "cross"]
_ACCURACY = "Test accuracy (%)"


def _described(result: TopicResult) -> str:
    return f"{topic_text.label(result)}\n{result.accuracy:.1f}% ({result.low:.1f} to {result.high:.1f})"


def intervals(report: TopicReport) -> Chart:
    """A panel for each kind of features, and a row for each architecture."""
    panels = []
    for features in dict.fromkeys(result.features for result in report.results):
        results = [result for result in report.results if result.features == features]
        floor = [report.majority] * 2
        marks: list[Mark] = [Line(floor, [-0.5, len(results) - 0.5], "Majority class", colours.MUTED, "dot", 1.5)]
        for row, r in enumerate(results):
            colour = COLOURS[r.architecture]
            marks.append(
                Points([r.accuracy], [row], colour=colour, size=12, along_x=[(r.low, r.high)], hover=[_described(r)])
            )
            if len(runs := [detector.accuracy for detector in r.detectors]) > 1:
                marks.append(Points(runs, [row + 0.26] * len(runs), "One run", colours.MUTED, size=6))
            if paper := r.published:
                hover = [f"Published: {topic_text.spread(paper.accuracy, paper.sd)}"]
                marks.append(Points([paper.accuracy], [row - 0.26], "Published", symbol="square", size=8, hover=hover))
        rows = Axis.rows([topic_text.name(result.architecture) for result in results])
        panels.append(
            Panel(topic_text.name(features), Axis(_ACCURACY, span=(0, 101)), rows, marks, 60 + 44 * len(results))
        )
    caption = (
        f"Each bar is a 95% interval for the draw of {report.test_videos}. One video is "
        f"{100 / report.videos['test']:.2f} points, so a ranking whose bars overlap widely may not hold on others."
    )
    return Chart("accuracy", "Accuracy, and how sure it is", caption, panels)


def against_flops(report: TopicReport) -> Chart:
    results = [result for result in report.results if result.flops]
    if not results:
        return Chart("flops", "", "")
    features = list(dict.fromkeys(result.features for result in results))
    symbols = {name: _SYMBOLS[i % len(_SYMBOLS)] for i, name in enumerate(features)}
    marks: list[Mark] = [
        Points(
            [math.log10(r.flops)],
            [r.accuracy],
            topic_text.name(r.architecture),
            COLOURS[r.architecture],
            size=12,
            symbol=symbols[r.features],
            along_y=[(r.low, r.high)],
            hover=[f"{_described(r)}\n{topic_text.count(r.flops)} FLOPs"],
        )
        for r in results
    ]
    powers = [math.log10(result.flops) for result in results]
    low, high = math.floor(min(powers)), math.floor(max(powers)) + 1
    ticks = {float(power): topic_text.count(10**power) for power in range(low, high + 1, 1 + (high - low) // 7)}
    x = Axis("FLOPs a prediction (log scale)", ticks, (low - 0.2, high + 0.2))
    shapes = "; ".join(f"{symbol.removesuffix('-up')}: {topic_text.name(name)}" for name, symbol in symbols.items())
    panel = Panel("", x, Axis(_ACCURACY), marks, 320, footer=shapes if len(features) > 1 else "")
    return Chart("flops", "Accuracy against FLOPs", "Measured on the training video of median length.", [panel])


def search_curves(searches: Sequence[SearchCurves]) -> Chart:
    panels, points = [], list(dict.fromkeys(trial.point for search in searches for trial in search.trials))
    for search in searches:
        marks: list[Mark] = []
        for trial in search.trials:
            number = points.index(trial.point)
            name = trial.point if len(points) <= len(colours.SERIES) else ""
            colour = colours.SERIES[number % len(colours.SERIES)]
            marks.append(Line(trial.epochs, trial.validation_accuracy, name, colour, width=1.6, hover=trial.point))
            marks.append(Points(trial.epochs[-1:], trial.validation_accuracy[-1:], colour=colour, size=6))
        title = f"{topic_text.name(search.architecture)} · {topic_text.name(search.features)}"
        panels.append(Panel(title, Axis("Epoch"), Axis("Validation (%)", span=(0, 101)), marks, 230))
    return Chart("search", "The search as it ran", "A line is one job's accuracy. Each keeps its best epoch.", panels)


def over_time(weights: Sequence[float]) -> Panel:
    """Scaled so that even attention is 1."""
    count = len(weights)
    edges = [100 * (i + side) / count for i in range(count) for side in (0, 1)]
    marks: list[Mark] = [
        Line([0, 100], [1, 1], colour=colours.MUTED, dash="dot", width=1),
        Line(edges, [weight * count for weight in weights for _ in range(2)], colour=colours.BLUE, width=1.5),
    ]
    top = 1.08 * max(1, count * max(weights))
    return Panel(
        "", Axis("Share of the way through (%)", span=(0, 100)), Axis("Attention (1 = even)", span=(0, top)), marks, 200
    )
