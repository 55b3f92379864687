"""The part of a recogniser's page that follows a job: an answer, or clips being added or removed."""

from typing import Any

from dash import Input, Output, State, callback, dcc, html, no_update

from signlab.app.charts.colours import SIDES
from signlab.app.dashboard import components
from signlab.app.dashboard.routing import Page, Query, current_store, navigate, whole_number
from signlab.app.links import link
from signlab.app.operations import jobs, recognisers_teaching
from signlab.app.operations.imports import PreviewRequest
from signlab.app.store import Store
from signlab.app.store.tables import ACTIVE
from signlab.app.validation import parse
from signlab.models.corpus.imports import Remark
from signlab.models.errors import InputError
from signlab.models.recogniser.jobs import AddClips, Added, Predict, Predicted
from signlab.models.recogniser.records import Guess

PAGES: list[Page] = []


def player(title: str, address: str) -> html.Figure:
    """The corpus pages' skeleton player, on the clip at this address of the API."""
    source: Any = {"data-playback": address, "data-left": SIDES["left"], "data-right": SIDES["right"]}
    return html.Figure([html.Figcaption(title), html.Div(key=address, className="player", **source)])


def _outcome(store: Store, name: str, query: Query) -> Any:
    job = jobs.get_job(store, query["job"])
    if job.state in ACTIVE:
        return components.card(job.title, components.progress(job.progress))
    if job.result is None:
        return components.notice(job.error or "The job was cancelled.", "error")
    if job.kind == Predict.kind:
        answer = Predicted.model_validate(job.result)
        return [*_warnings(answer.skipped), _answer(name, job.id, answer, query)]
    if job.kind == AddClips.kind:
        added = Added.model_validate(job.result)
        path, body = link("recognisers", name, "remove"), {"clips": added.clips}
        undo = components.action("Undo", "POST", path, body, then=link("recognisers", name))
        count = len(added.clips)
        return [*_warnings(added.skipped), components.card(f"Added {count} {'clip' if count == 1 else 'clips'}", undo)]
    return None


def _warnings(skipped: list[Remark]) -> list[Any]:
    return [components.notice(f"{remark.file}: {remark.reason}", "warning") for remark in skipped[:5]]


def _stamp(store: Store, name: str, query: Query) -> Any:
    job = jobs.get_job(store, query["job"])
    return job.state, job.progress


live_outcome = components.live("recogniser-job", _outcome, _stamp, seconds=0.5)


def _answer(name: str, job: str, answer: Predicted, query: Query) -> Any:
    number = min(whole_number(query, "clip") or 0, len(answer.predictions) - 1)
    prediction = answer.predictions[number]
    shown = prediction.words[min(whole_number(query, "rank") or 0, len(prediction.words) - 1)]

    def row(rank: int, guess: Guess) -> dcc.Link:
        cells = [html.Span(guess.word), html.Progress(value=str(guess.score), max="1"), html.B(f"{guess.score:.0%}")]
        href = link("recognisers", name, job=job, clip=number, rank=rank)
        return dcc.Link(cells, href=href, className="guess current" if guess is shown else "guess")

    about = "It is unlike every example. These words come nearest." if prediction.none_of_these else ""
    scores = "Each score is the chance of that word, if the sign is one of its words."
    words = [
        html.H2("None of these" if prediction.none_of_these else prediction.words[0].word, id="best-word"),
        html.P(about or prediction.clip, className="muted"),
        *(components.notice(warning, "warning") for warning in prediction.warnings),
        *(row(rank, guess) for rank, guess in enumerate(prediction.words)),
        html.Small(scores if answer.calibrated else "These scores are not calibrated."),
    ]
    example = link("recognisers", name, "examples", str(shown.example), revision=answer.revision)
    own_video: Any = {"data-video-of": f"{job}/{prediction.clip}"}
    players = [
        html.Figure([html.Figcaption("Your video"), html.Video(key=f"{job}/{number}", **own_video)], className="own"),
        player("Your clip", link("recognisers", "answers", job, "clips", str(number))) if answer.kept else None,
        player(f"Nearest example of {shown.word}", example),
    ]
    return html.Section(
        [
            _pager(name, job, number, len(answer.predictions)),
            html.Div([html.Div(words), html.Div(players, className="beside")], className="verdict"),
            _teaching(name, answer.kept, len(answer.predictions)) if answer.kept else None,
        ],
        className="card answer",
    )


def _pager(name: str, job: str, number: int, clips: int) -> html.Div | None:
    if clips == 1:
        return None
    steps = [(text, to) for text, to in (("Previous", number - 1), ("Next", number + 1)) if 0 <= to < clips]
    buttons = [components.link_button(text, link("recognisers", name, job=job, clip=to)) for text, to in steps]
    return html.Div([html.Span(f"Clip {number + 1} of {clips}", className="muted"), *buttons], className="actions")


def _teaching(name: str, kept: str, clips: int) -> html.Div:
    signer = dcc.Input(id="teach-signer", persistence=True)
    fields = [
        components.field("Word", dcc.Input(id="teach-word"), "A new word, or one that it knows."),
        components.field("Signer", signer, "The accuracy on unseen signers needs it."),
    ]
    label = "Add this clip" if clips == 1 else f"Add all {clips} clips as this word"
    return html.Div(
        [
            html.H2("Teach it"),
            html.Div(fields, className="fields"),
            html.Div(id="teach-problem"),
            html.Button(label, id="teach-start", className="button"),
            dcc.Store(id="teach-clips", data={"name": name, "upload": kept}),
        ],
        className="teach",
    )


@callback(
    Output("teach-problem", "children"),
    Input("teach-start", "n_clicks"),
    State("teach-word", "value"),
    State("teach-signer", "value"),
    State("teach-clips", "data"),
    running=[(Output("teach-start", "disabled"), True, False)],
    prevent_initial_call=True,
)
def _teach(clicks: int | None, word: str | None, signer: str | None, clips: dict[str, str]) -> Any:
    if not clicks:
        return no_update
    if not (word or "").strip():
        return components.notice("Say which word was signed.", "error")
    try:
        request = parse(PreviewRequest, {"upload": clips["upload"], "label": word, "signer": signer})
        job = recognisers_teaching.start_adding(current_store(), clips["name"], request)
    except InputError as error:
        return components.notice(str(error), "error")
    navigate(link("recognisers", clips["name"], job=job.id))
    return no_update
