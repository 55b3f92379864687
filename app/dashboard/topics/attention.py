"""Attention over time, for each test video."""

from typing import Any

from dash import Input, State, clientside_callback, dcc, html

from signlab.app.dashboard import components
from signlab.app.dashboard.routing import whole_number
from signlab.app.dashboard.topics import answer
from signlab.app.dashboard.topics.view import TopicView
from signlab.app.operations import topics
from signlab.models.topics.settings import NETWORKS


def render(view: TopicView) -> list[Any]:
    if not (results := [result for result in view.report.results if result.architecture in NETWORKS]):
        return [components.empty("No attention to show", "Only a finished LSTM, Transformer or PerceiverIO has any.")]
    result, control = view.pick(results)
    videos = topics.scored_videos(view.store, result.detectors[0].id)
    number = (whole_number(view.query, "video") or 0) % len(videos)
    options: Any = [
        {"label": f"{'✓' if v.topics[0].topic == v.topic else '✗'} {v.id} · {v.topic}", "value": i}
        for i, v in enumerate(videos)
    ]
    return [
        components.card(
            "Attention over time",
            html.Div(control, className="controls"),
            components.field(
                "Test video, and its true topic", dcc.Dropdown(options, number, id="topics-video", clearable=False)
            ),
            dcc.Store(id="topics-video-link", data=view.link(video=None)),
            answer.scores(videos[number].topics),
            *answer.attention(videos[number].attention),
            caption="The first run's weights as it sums up the video. They show where it looked, not why it decided.",
        )
    ]


# In the browser, so that it also works through a link to this one study.
clientside_callback(
    "(number, address) => { window.signlab.go(`${address}&video=${number}`); }",
    Input("topics-video", "value"),
    State("topics-video-link", "data"),
    prevent_initial_call=True,
)
