"""Learned dominance beside the paper's rule, as a card for a corpus's page."""

from typing import Any

from dash import dcc, html

from signlab.app.dashboard import components
from signlab.app.links import link
from signlab.app.operations import dominance, jobs
from signlab.app.store import Store
from signlab.app.store.tables import ACTIVE

_TITLE = "Learned dominance"
_ABOUT = (
    "A network learns from one-handed signs which side each signer uses, and from that what marks the leading hand "
    "in any sign. Unlike the paper's rule, it reads handshape and contact as well as movement."
)
_COLUMNS = "Shares of left-dominant clips. Pooled figures also use the word's other clips, and each signer's."
_SHOWN = 100


def _working(store: Store, job: jobs.JobDetail) -> jobs.JobDetail:
    """Learning takes most of the time, so its progress is the one to show."""
    learning = jobs.get_job(store, job.needs[0])
    return job if learning.state == "done" else learning


def _start_button(store: Store, name: str, version: str) -> html.Div:
    teacher = dominance.default_teacher(store)["name"]
    path = link("corpora", name, "dominance", version=version)
    return html.Div(
        components.action(f"Learn from {teacher}", "POST", path, {"learn_from": teacher}), className="actions"
    )


def _table(name: str, version: str, found: dominance.LearnedDominance) -> html.Div:
    def figures(row: dominance.LeftShares) -> list[str]:
        return [f"{row.clips:,}", *(f"{share:.0%}" for share in (row.rule, row.alone, row.pooled))]

    rows: list[list[Any]] = [[html.B("All"), "", *figures(found.overall)]]
    for row in found.signers[:_SHOWN]:
        clips = link("corpora", name, version=version, view="clips", signer=row.signer)
        rows.append([dcc.Link(row.signer, href=clips), row.side, *figures(row)])
    header = ["Signer", "Side (pooled)", "Clips", "Paper's rule", "Learned, clip alone", "Learned, pooled"]
    return components.table(header, rows, labels=2)


def _card(store: Store, name: str, version: str) -> html.Section:
    job = dominance.latest_job(store, version)
    if job and job.state in ACTIVE:
        job = _working(store, job)
        title = dcc.Link(job.title, href=link("jobs", job.id))
        return components.card(_TITLE, title, components.progress(job.progress, job.seconds_left), caption=_ABOUT)
    if job is None or job.state != "done":
        failure = job and components.notice(job.error or "It was cancelled.", "error")
        return components.card(_TITLE, failure, _start_button(store, name, version), caption=_ABOUT)
    found = dominance.get_dominance(store, name, version, job.id, limit=0)
    caption = f"Learned from {found.learned_from}. {_COLUMNS}"
    if len(found.signers) > _SHOWN:
        caption += f" These are the {_SHOWN} most left-dominant of {len(found.signers):,} signers."
    is_default = found.learned_from == dominance.default_teacher(store)["name"]
    again = None if is_default else _start_button(store, name, version)
    return components.card(_TITLE, _table(name, version, found), again, caption=caption)


def _stamp(store: Store, _name: str, version: str) -> Any:
    job = dominance.latest_job(store, version)
    return job and (job.id, job.state, _working(store, job).progress)


# Call it with the store, the corpus's name and its version.
learned_dominance = components.live("dominance", _card, _stamp)
