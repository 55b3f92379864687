"""A clip on a page: its kept video, or else its skeleton. The skeleton player itself is assets/player.js."""

from typing import Any

from dash import html

from signlab.app.charts.colours import SIDES
from signlab.app.links import link
from signlab.app.operations import videos
from signlab.app.store import Store


def clip(store: Store, title: str, corpus: str, clip_id: str, version: str | None = None) -> html.Figure:
    if videos.of_clip(store, corpus, clip_id, version):
        return video(title, link("corpora", corpus, "video", clip=clip_id, version=version))
    return skeleton(title, link("corpora", corpus, "playback", clip=clip_id, version=version))


def example(store: Store, title: str, recogniser: str, clip_id: str) -> html.Figure:
    if videos.of_example(store, recogniser, clip_id):
        return video(title, link("recognisers", recogniser, "example", "video", clip=clip_id))
    return skeleton(title, link("recognisers", recogniser, "example", clip=clip_id))


def skeleton(title: str, address: str) -> html.Figure:
    """`address` is that of the clip's frames, under /api/v1."""
    source: Any = {"data-playback": address, "data-left": SIDES["left"], "data-right": SIDES["right"]}
    return html.Figure([html.Figcaption(title), html.Div(key=address, className="player", **source)])


def video(title: str, address: str) -> html.Figure:
    """`address` is under /api/v1. assets/video.js starts it."""
    source: Any = {"data-video": f"/api/v1{address}", "aria-label": title}
    return html.Figure([html.Figcaption(title), html.Video(key=address, className="kept-video", **source)])
