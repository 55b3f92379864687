"""What each search tried, and what it chose."""

from typing import Any

from dash import html

from signlab.app.charts import topics as charts
from signlab.app.dashboard import components
from signlab.app.dashboard.topics.view import TopicView
from signlab.app.operations import topics
from signlab.models.topics import text as topic_text
from signlab.models.topics.report import Result


def render(view: TopicView) -> list[Any]:
    curves = components.chart(charts.search_curves(topics.searches(view.store, view.report.id)))
    if not (results := [result for result in view.report.results if result.architecture != "majority"]):
        return [curves]
    result, control = view.pick(results)
    videos = view.report.videos
    basis = (
        f"by cross-validation on {videos['train'] + videos['val']:,} training and validation videos, "
        f"leaving out one {result.left_out} at a time"
        if result.left_out
        else f"on {videos['val']:,} validation videos"
    )
    settings = components.folded("All its settings", html.Pre(topic_text.point(result.settings, "\n")))
    caption = f"Chosen {basis}. No test video has a say."
    return [
        curves,
        components.card(
            "Settings tried", html.Div(control, className="controls"), _tried(result), settings, caption=caption
        ),
    ]


def _tried(result: Result) -> Any:
    rows = [
        [
            [topic_text.point(trial.settings), " ", components.badge("chosen") if i == result.chosen else None],
            "diverged" if trial.validation_accuracy is None else f"{trial.validation_accuracy:.1f}",
            "" if trial.validation_loss is None else f"{trial.validation_loss:.3f}",
            trial.epochs or "–",
        ]
        for i, trial in enumerate(result.search)
    ]
    return components.table(["Settings", "Accuracy (%)", "Loss", "Best epoch"], rows, labels=1)
