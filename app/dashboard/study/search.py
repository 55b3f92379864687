"""What a search tried, which settings mattered, and what it chose."""

from typing import Any

from dash import html

from signlab.app.charts import sweeps
from signlab.app.dashboard import components
from signlab.app.dashboard.study.view import StudyView, TransferView
from signlab.models.sweeps.report import Search, how_chosen, trials_table


def render(view: TransferView) -> list[Any]:
    """The Search tab of a transfer study."""
    searches = {search.name: search for search in view.report.searches}
    arm, control = view.option("Arm", "arm", {name: name for name in searches})
    return cards(view, searches[arm], control)


def cards(view: StudyView[Any], search: Search, control: Any, *more: Any) -> list[Any]:
    """For a search of any kind of study. `control` chooses another search, and `more` goes under the trials."""
    table = trials_table(search)
    done = f" {len(search.trials)} of {search.sweep.trials} have a result." if search.sweep else ""
    summary = f"For {search.name}, {how_chosen(search)}.{done if search.chosen is None else ''}"
    return [
        components.card(
            "The search", html.Div(control, className="controls") if control is not None else None, html.P(summary)
        ),
        components.chart(sweeps.settings(search)),
        components.card(table.title, view.table(table), *more, caption=table.caption) if table.rows else None,
    ]
