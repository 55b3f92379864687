"""The first tab: the audit's findings, and which hands the tracker missed."""

from typing import Any

from dash import dcc, html

from signlab.app.charts.colours import MUTED, SIDES
from signlab.app.dashboard import components
from signlab.app.dashboard.corpus.view import CorpusView, bar, breakdown, plural
from signlab.app.links import link
from signlab.models.audit.hands import Hands

_BARS = {"hand_missing": MUTED, "left_missing": SIDES["left"], "right_missing": SIDES["right"]}


def render(view: CorpusView) -> list[Any]:
    shown = breakdown(
        view, {"most missing": lambda row: -row.hand_missing, "most clips": lambda row: -row.clips}, "word"
    )

    def row(hands: Hands, **where: str) -> list[Any]:
        name = dcc.Link(hands.name if where else html.B("All"), href=view.link(view="clips", **where))
        bars = [bar(getattr(hands, share), view.link(only=share, **where), colour) for share, colour in _BARS.items()]
        return [name, f"{hands.clips:,}", *bars]

    rows = [row(view.audit.overall), *(row(hands, **{str(shown.by): hands.name}) for hands in shown.rows)]
    table = components.table([shown.title, "Clips", "Either hand", "Left", "Right"], rows)
    caption = (
        "The share of clips in which a hand is untracked in over half of the frames. A resting hand is often lost, "
        "so this follows the word, and any figure that compares the hands inherits it. Click a bar to see its clips."
    )
    return [_findings(view), components.card("Missing hands", shown.controls, table, shown.pager, caption=caption)]


def _findings(view: CorpusView) -> html.Section:
    audit, record = view.audit, view.record
    overall = audit.overall
    headline: list[Any] = [
        "A hand is missing for most of the clip in ",
        dcc.Link(f"{overall.hand_missing:.0%} of clips", href=view.link(only="hand_missing")),
        ". The left hand leads in ",
        dcc.Link(f"{overall.left_dominant:.0%}", href=view.link(only="left_dominant")),
        ".",
    ]
    shared = {signer for split in audit.splits for signer in split.shared_signers}
    supported = [support.shots for support in audit.shots if support.words >= max(2, len(audit.words) / 2)]
    coverage, imported = view.link(view="coverage"), view.link(view="import")
    findings = [
        (
            overall.missed_at_first > overall.hand_missing,
            f"Without the hands that the tracker recovered, one would be missing in {overall.missed_at_first:.0%}",
            view.link(only="missed_at_first"),
        ),
        (audit.handless_clips, f"No hand at all in {plural(audit.handless_clips, 'clip')}", view.link(only="handless")),
        (audit.absent_nodes, f"No clip has these nodes: {', '.join(audit.absent_nodes)}", view.link(view="clips")),
        (audit.group != "signer", "No signers are named, so no split can be signer-disjoint", coverage),
        (audit.duplicates, f"{plural(len(audit.duplicates), 'group')} of duplicate clips", coverage),
        (shared, f"The official splits share {plural(len(shared), 'signer')}", coverage),
        (supported, f"At least half of the words support k = {max(supported, default=0)}", coverage),
        (not supported, f"Split by {audit.group}, most words do not support even k = 1", coverage),
        (record["skipped"], f"The last import skipped {plural(len(record['skipped']), 'file')}", imported),
        (
            record["warnings"],
            f"Flagged on import: {plural(len({w['clip'] for w in record['warnings']}), 'clip')}",
            imported,
        ),
    ]
    items = [html.Li(dcc.Link(f"{text}.", href=href)) for applies, text, href in findings if applies]
    return html.Section(
        [html.P(headline), html.Ul(items, className="findings"), _mirror_notice(view)], className="card answer"
    )


def _mirror_notice(view: CorpusView) -> Any:
    if view.record["mirrored"]:
        text = "This corpus is marked as mirrored. This page and new studies see it flipped. "
    elif view.audit.mirroring.looks_mirrored:
        text = f"This corpus looks mirrored. {view.audit.mirroring.evidence} "
    else:
        return None
    return components.notice([text, mirror_button(view)], "note" if view.record["mirrored"] else "warning")


def mirror_button(view: CorpusView) -> Any:
    if "version" in view.query:
        return None
    marked = view.record["mirrored"]
    path = link("corpora", view.record["name"], "mirror")
    return components.action("Undo the mark" if marked else "Mark as mirrored", "POST", path, {"mirrored": not marked})
