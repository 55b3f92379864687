"""What each detector's search tried and chose, and its networks' curves."""

from typing import Any

from dash import html

from signlab.app.charts import topics as charts
from signlab.app.dashboard import components
from signlab.app.dashboard.study.search import cards
from signlab.app.dashboard.topics.view import TopicView
from signlab.app.operations import topics
from signlab.models.sweeps.report import point_text
from signlab.models.topics.text import search_of


def render(view: TopicView) -> list[Any]:
    curves = components.chart(charts.search_curves(topics.searches(view.store, view.report.id)))
    if not (results := [result for result in view.report.results if result.architecture != "majority"]):
        return [curves]
    result, control = view.pick(results)
    settings = components.folded("All its settings", html.Pre(point_text(result.settings, "\n")))
    return [*cards(view, search_of(view.report, result), control, settings), curves]
