"""A panel as a Plotly figure."""

import html
import textwrap
from typing import Any

from signlab.app.charts.colours import GRID, INK, MUTED
from signlab.app.charts.records import Axis, Bands, Line, Mark, Panel, Points

FONT = "Inter, system-ui, -apple-system, 'Segoe UI', sans-serif"
LAYOUT: dict[str, Any] = {
    "font": {"family": FONT, "size": 12, "color": INK},
    "margin": {"l": 10, "r": 14, "t": 8, "b": 10},
    "paper_bgcolor": "white",
    "plot_bgcolor": "white",
    "hovermode": "closest",
    "hoverlabel": {"bgcolor": "white", "bordercolor": MUTED, "font": {"family": FONT, "color": INK}, "align": "left"},
    "showlegend": False,
    "dragmode": False,  # so that a finger scrolls the page
}


def plain(text: str, width: int = 0) -> str:
    """Plotly reads tags in its labels, so a user's text must pass through here."""
    lines = textwrap.wrap(text, width, break_on_hyphens=False) if width else text.split("\n")
    return "<br>".join(html.escape(line, quote=False) for line in lines)


def figure(panel: Panel) -> dict[str, Any]:
    x, y = _axis(panel.x, 13), _axis(panel.y, 22)
    if panel.square:
        y |= {"scaleanchor": "x"}
    return {
        "data": [_trace(mark) for mark in panel.marks],
        "layout": LAYOUT | {"xaxis": x, "yaxis": y, "height": panel.height},
    }


def _axis(axis: Axis, label_width: int) -> dict[str, Any]:
    drawn: dict[str, Any] = {
        "title": {"text": plain(axis.title), "font": {"size": 12, "color": MUTED}, "standoff": 8},
        "visible": not axis.hidden,
        "automargin": True,
        "fixedrange": True,
        "gridcolor": GRID,
        "zeroline": axis.zero,
        "zerolinecolor": MUTED,
        "zerolinelayer": "above traces",
        "ticklabelstandoff": 4,
    }
    if axis.ticks is not None:
        labels = [plain(label, label_width) for label in axis.ticks.values()]
        drawn |= {"tickvals": list(axis.ticks), "ticktext": labels, "showgrid": False}
    return drawn | ({"range": list(axis.span)} if axis.span else {})


def _trace(mark: Mark) -> dict[str, Any]:
    match mark:
        case Bands():
            x = [v for x0, x1, _, _ in mark.boxes for v in (x0, x1, x1, x0, x0, None)]
            y = [v for _, _, y0, y1 in mark.boxes for v in (y0, y0, y1, y1, y0, None)]
            return {"x": x, "y": y, "mode": "none", "fill": "toself", "fillcolor": mark.colour, "hoverinfo": "skip"}
        case Line():
            return {
                "x": list(mark.x),
                "y": list(mark.y),
                "mode": "lines",
                "line": {"color": mark.colour, "dash": mark.dash, "width": mark.width},
                "opacity": mark.opacity,
                "hovertext": plain(mark.hover),
                "hoverinfo": "x+y+text" if mark.hover else "skip",
            }
        case Points():
            marker = {"color": mark.colour, "size": mark.size, "symbol": mark.symbol, "opacity": mark.opacity}
            trace = {
                "x": list(mark.x),
                "y": list(mark.y),
                "mode": "markers",
                "marker": marker | {"line": {"color": "white", "width": 0.7}},
                "hovertext": [plain(text) for text in mark.hover],
                "hoverinfo": "text" if mark.hover else "skip",
                "customdata": list(mark.links),
            }
            for key, centres, intervals in (("error_x", mark.x, mark.along_x), ("error_y", mark.y, mark.along_y)):
                if intervals:
                    pairs = [
                        (c - i[0], i[1] - c) if i and c is not None else (0, 0)
                        for c, i in zip(centres, intervals, strict=True)
                    ]
                    below, above = zip(*pairs, strict=True)
                    trace[key] = {
                        "array": above,
                        "arrayminus": below,
                        "symmetric": False,
                        "color": mark.colour,
                        "width": 0,
                    }
            return trace
