"""The card on a recogniser's page that makes, lists and ends its ask-only links."""

from typing import Any

import flask
import segno
from dash import ALL, Input, Output, State, callback, ctx, dcc, html, no_update

from signlab.app.dashboard import components
from signlab.app.dashboard.routing import current_store
from signlab.app.operations import sharing
from signlab.app.operations.sharing import LinkRequest, NewLink
from signlab.app.store import Store
from signlab.app.validation import parse
from signlab.app.viewer import viewer
from signlab.models.errors import InputError


def card(store: Store, name: str) -> html.Section | None:
    """Keep it out of live parts: a new link is shown once, and drawing the card again would take it away."""
    if viewer.get():
        return None
    who = dcc.Input(id="share-name", placeholder="Such as class 3b", maxLength=80)
    return components.card(
        "Share it",
        html.Div(components.field("Who is it for?", who), className="share-name"),
        html.Button("Make a link", id="share-make", className="button"),
        html.Div(id="share-made"),
        html.Div(_links(store, name), id="share-links"),
        dcc.Store(id="share-recogniser", data=name),
        caption="Whoever has a link can sign to this recogniser, and do nothing else. Their videos are not kept.",
    )


def _links(store: Store, name: str) -> html.Div | None:
    def ending(link: str) -> dcc.ConfirmDialogProvider:
        question = f"End '{link}'? It stops working for everyone who has it."
        return dcc.ConfirmDialogProvider(
            html.Button("End", className="button"), id={"end-link": link}, message=question
        )

    rows = [[link.name, components.moment(link.created), ending(link.name)] for link in sharing.list_links(store, name)]
    return components.table(["Link", "Made", ""], rows, labels=2) if rows else None


def _made(link: NewLink) -> html.Div:
    code = segno.make_qr(link.url, error="m").svg_data_uri(scale=6, light="white")
    text = [
        html.P([html.B(link.name), ": copy it or save the picture now. It is shown only this once."]),
        html.P(html.A(link.url, href=link.url, target="_blank", id="share-url", className="code")),
        components.notice(link.warning, "warning") if link.warning else None,
        html.A("Save the picture", href=code, download=f"{link.name}.svg", className="button"),
    ]
    return html.Div([html.Img(src=code, alt="The link as a QR code"), html.Div(text)], className="share-made")


@callback(
    Output("share-made", "children"),
    Output("share-links", "children"),
    Output("share-name", "value"),
    Input("share-make", "n_clicks"),
    Input({"end-link": ALL}, "submit_n_clicks"),
    State("share-name", "value"),
    State("share-recogniser", "data"),
    running=[(Output("share-make", "disabled"), True, False)],
    prevent_initial_call=True,
)
def _change(_make: int | None, _end: list[int | None], who: str | None, name: str) -> Any:
    if not ctx.triggered[0]["value"]:
        return no_update
    store = current_store()
    try:
        if ctx.triggered_id != "share-make":
            sharing.revoke_link(store, name, ended := ctx.triggered_id["end-link"])
            return components.notice(f"'{ended}' has ended."), _links(store, name), no_update
        request = parse(LinkRequest, {"name": (who or "").strip() or None})
        made = sharing.create_link(store, name, request, flask.request.host_url.rstrip("/"))
        return _made(made), _links(store, name), ""
    except InputError as error:
        return components.notice(str(error), "error"), no_update, no_update
