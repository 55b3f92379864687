"""The page of an ask-only link. It is one document without Dash, so that a link needs no other page or asset."""

from functools import cache
from pathlib import Path

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, Template

from signlab.app.api.common import StoreOf
from signlab.app.operations import sharing
from signlab.models.recogniser.sharing import VIDEO_MB

PATH = "/ask"
_HEADERS = {"Cache-Control": "no-store", "X-Robots-Tag": "noindex"}


def page(store: StoreOf, request: Request) -> HTMLResponse:
    if (asker := request.state.asker) is None:
        return ended()
    text = _template().render(name=asker.recogniser, synthetic=sharing.is_synthetic(store, asker), megabytes=VIDEO_MB)
    return HTMLResponse(text, headers=_HEADERS)


def ended() -> HTMLResponse:
    return HTMLResponse(_template().render(name=None), 401, _HEADERS)


@cache
def _template() -> Template:
    folders = [Path(__file__).parent, Path(__file__).parents[2] / "dashboard" / "assets"]
    environment = Environment(loader=(loader := FileSystemLoader(folders)), autoescape=True)
    return environment.get_template(
        "page.html", globals={"file": cache(lambda n: loader.get_source(environment, n)[0])}
    )
