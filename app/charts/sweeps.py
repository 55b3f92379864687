"""Which settings of a search mattered."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from signlab.app.charts import colours
from signlab.app.charts.records import Axis, Bands, Chart, Labels, Mark, Panel, Points
from signlab.models.sweeps.report import Search, point_text, value_text
from signlab.models.sweeps.space import Range
from signlab.models.sweeps.trials import comparable_scores


def settings(search: Search, name: str = "settings") -> Chart:
    """The share of variance that each setting explains, and the trials' scores against each."""
    scores = comparable_scores(search.trials)
    scored = [i for i, score in enumerate(scores) if score is not None]
    keys = dict.fromkeys([*search.importance, *(key for i in scored for key in search.trials[i].settings)])
    varied = [key for key in keys if len({repr(search.trials[i].settings.get(key)) for i in scored}) > 1]
    early = any(trial.pruned for trial in search.trials)
    y = Axis("Early validation accuracy (%)" if early else "Validation accuracy (%)")
    panels = [_importance(search.importance)] if search.importance else []
    for key in varied:
        x, places = _places(search, key, scored)
        marks: list[Mark] = [
            Points(
                [places[i] for i in some],
                [scores[i] for i in some],
                label,
                colour,
                symbol="square" if label == "chosen" else "circle",
                hover=[f"Trial {i + 1}: {point_text(search.trials[i].settings)}" for i in some],
            )
            for label, colour, some in (
                ("trial", colours.BLUE, [i for i in scored if i != search.chosen]),
                ("chosen", colours.VERMILION, [i for i in scored if i == search.chosen]),
            )
            if some
        ]
        panels.append(Panel(key, x, y, marks, 230))
    caption = (
        "A point is one trial, from one seed, so small differences are seed noise. A setting's share is how much of "
        "the differences between trials it explains by itself, beyond what chance would give it. Shares overlap where "
        "a sampler has tried settings together."
    )
    return Chart(name, f"Which settings mattered for {search.name}", caption, panels, across=2)


def all_settings(searches: Sequence[Search]) -> Iterator[Chart]:
    """For the export, with file names that differ."""
    return (settings(search, f"settings-{number}") for number, search in enumerate(searches, 1))


def _importance(shares: dict[str, float]) -> Panel:
    ends, rows = [100 * share for share in shares.values()], range(len(shares))
    bars = Bands([(0, end, row - 0.3, row + 0.3) for row, end in enumerate(ends)], "", colours.SKY)
    labels = Labels(ends, list(rows), [f"{end:.0f}%" for end in ends])
    x = Axis("Variance explained (%)", span=(0, 118))
    return Panel("Share of each setting", x, Axis.rows(list(shares)), [bars, labels], max(230, 60 + 26 * len(shares)))


def _places(search: Search, key: str, trials: list[int]) -> tuple[Axis, dict[int, float]]:
    """A range is drawn to scale, and listed values side by side."""
    values: dict[int, Any] = {i: search.trials[i].settings.get(key) for i in trials}
    searched = search.sweep.space.get(key) if search.sweep else None
    if isinstance(searched, Range):
        scale, low, high = math.log if searched.log else float, searched.low, searched.high
        middle = math.sqrt(low * high) if searched.log else (low + high) / 2
        ticks = {scale(value): f"{value:g}" for value in (low, float(f"{middle:.2g}"), high)}
        margin = (scale(high) - scale(low)) / 10
        axis = Axis("Log scale" if searched.log else "", ticks, (scale(low) - margin, scale(high) + margin))
        return axis, {i: scale(value) for i, value in values.items()}
    names = list(dict.fromkeys(map(value_text, searched or values.values())))
    axis = Axis(ticks=dict(enumerate(names)), span=(-0.5, len(names) - 0.5))
    return axis, {i: names.index(value_text(value)) for i, value in values.items()}
