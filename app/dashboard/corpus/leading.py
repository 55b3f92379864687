"""Which hand leads, and whether that belongs to the signer or to the word."""

from typing import Any

import numpy as np
from dash import dcc, html

from signlab.app.charts.colours import BLUE, SIDES, VERMILION
from signlab.app.charts.records import Axis, Chart, Mark, Panel, Points
from signlab.app.dashboard import components
from signlab.app.dashboard.corpus.missing import mirror_button
from signlab.app.dashboard.corpus.view import Breakdown, CorpusView, breakdown, stacked
from signlab.app.dashboard.dominance import learned_dominance
from signlab.app.operations import audits
from signlab.models.audit.hands import Hands
from signlab.models.corpus.hand_motion import THRESHOLD

_RULES = {"": "the paper's", "_tracked": "gaps skipped"}
_DOTS_A_ROW = 60


def render(view: CorpusView) -> list[Any]:
    rule = "_tracked" if view.query.get("gaps") == "skip" else ""
    rules = components.choice("Rule", _RULES, rule, lambda value: view.changed(gaps="skip" if value else None))
    orders = {"most left": lambda row: -getattr(row, f"left_dominant{rule}"), "most clips": lambda row: -row.clips}
    shown = breakdown(view, orders, "signer", rules)

    def row(hands: Hands, **where: str) -> list[Any]:
        left, right = getattr(hands, f"left_dominant{rule}"), getattr(hands, f"right_dominant{rule}")
        shares = {"left": left, "neither": 1 - left - right, "right": right}
        bars = [(s, share, view.link(only=f"{s}_dominant{rule}", **where), SIDES[s]) for s, share in shares.items()]
        name = dcc.Link(hands.name if where else html.B("All"), href=view.link(view="clips", **where))
        return [name, f"{hands.clips:,}", stacked(bars)]

    rows = [row(view.audit.overall), *(row(hands, **{str(shown.by): hands.name}) for hands in shown.rows)]
    key = [html.Span([html.I(style={"color": SIDES[side]}), side]) for side in ("left", "neither", "right")]
    table = components.table([shown.title, "Clips", html.Div(key, className="legend")], rows)
    caption = (
        f"A hand leads if it moves over {THRESHOLD} times as far as the other. By the paper's rule, a hand that "
        f"appears or vanishes has moved. {view.audit.mirroring.evidence}"
    )
    cards = [
        components.chart(_icc(view)) or components.card("Signer or word?", caption=_NO_ICC),
        components.card("Which hand leads", shown.controls, table, shown.pager, mirror_button(view), caption=caption),
        components.chart(_clips(view, shown, rule)),
    ]
    learned = learned_dominance(view.store, view.record["name"], view.version, dict(view.query))
    # Choosing a teacher is a link, which scrolls to the top.
    return [learned, *cards] if "teacher" in view.query else [*cards, learned]


_NO_ICC = "The two cannot be told apart here. It takes several named signers who share several words."


def _icc(view: CorpusView) -> Chart:
    audit = view.audit
    named = {
        "Leading hand": (audit.lead_icc, view.link(view="clips")),
        "Leading hand, gaps skipped": (audit.tracked_lead_icc, view.link(view="clips")),
        "Frames that lack a hand": (audit.missing_icc, view.link(only="hand_missing")),
    }
    found = {name: (icc, href) for name, (icc, href) in named.items() if icc}
    marks: list[Mark] = []
    for effect, name, colour, shift in (("signer", audit.group, BLUE, -0.15), ("word", "word", VERMILION, 0.15)):
        shares = [getattr(icc, effect) for icc, _ in found.values()]
        marks.append(
            Points(
                [share.value for share in shares],
                [row + shift for row in range(len(shares))],
                name,
                colour,
                size=11,
                symbol="circle" if effect == "signer" else "square",
                along_x=[(share.low, share.high) for share in shares],
                hover=[f"{name}: {share.value:.2f} ({share.low:.2f} to {share.high:.2f})" for share in shares],
                links=[href for _, href in found.values()],
            )
        )
    caption = "Intraclass correlations with 95% intervals, with the two as crossed effects."
    if icc := audit.lead_icc:
        caption += (
            f" Of the variance in (L − R) / (L + R), the {audit.group} explains {icc.signer.value:.0%} "
            f"({icc.signer.low:.0%} to {icc.signer.high:.0%}) and the word {icc.word.value:.0%} "
            f"({icc.word.low:.0%} to {icc.word.high:.0%})."
        )
    panel = Panel("", Axis("Share of the variance", span=(-0.02, 1.02)), Axis.rows(list(found)), marks, height=220)
    return Chart("icc", f"{audit.group.title()} or word?", caption, [panel] if found else [])


def _clips(view: CorpusView, shown: Breakdown, rule: str) -> Chart:
    rows = {hands.name: row for row, hands in enumerate(shown.rows)}
    clips = audits.sample_clips(view.store, view.version, shown.by, list(rows), _DOTS_A_ROW)
    placed = [(c, value) for c in clips if (value := c.tracked_laterality if rule else c.laterality) is not None]
    edge, jitter = (THRESHOLD - 1) / (THRESHOLD + 1), np.random.default_rng(0).uniform(-0.28, 0.28, len(placed))
    dots = Points(
        [value for _, value in placed],
        [
            rows[c.label if shown.by == "word" else c.signer] + float(j)
            for (c, _), j in zip(placed, jitter, strict=True)
        ],
        colour=[SIDES["left" if value > edge else "right" if value < -edge else "neither"] for _, value in placed],
        size=8,
        opacity=0.8,
        hover=[f"{c.clip_id}\n{c.label}, {c.signer}".removesuffix(", ") for c, _ in placed],
        links=[view.link(clip=c.clip_id) for c, _ in placed],
    )
    axis = Axis("← left leads · (L − R) / (L + R) · right leads →", span=(1.06, -1.06), zero=True)
    caption = f"A dot is a clip; click it to play it. A row shows up to {_DOTS_A_ROW}."
    panel = Panel("", axis, Axis.rows([name[:22] for name in rows]), [dots], height=70 + 24 * len(rows))
    return Chart("laterality", "Clip by clip", caption, [panel] if placed else [])
