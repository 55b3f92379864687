"""Occlusion maps, drawn on the skeleton."""

import numpy as np

from signlab.app.charts.colours import BAND, MUTED, arm_colours
from signlab.app.charts.records import Axis, Chart, Line, Panel, Points
from signlab.models.corpus.skeleton import BODY, BONES, NAMES
from signlab.models.transfer.report.records import Occlusion, Report
from signlab.models.transfer.report.tables import SIDES, fall_text

_SMALLEST, _LARGEST = 3, 12  # pixels


def _pose() -> np.ndarray:
    """(49, 2), y up: a signer facing us, with both hands raised and drawn large."""
    angles = np.array([-1.0, -0.4, -0.03, 0.33, 0.72])[:, None]
    reach = np.array([[0.22, 0.42, 0.6, 0.78], *[[0.5, 0.72, 0.92, 1.1]] * 3, [0.46, 0.65, 0.82, 0.98]])
    fingers = np.stack([reach * np.sin(angles), reach * np.cos(angles)], axis=2).reshape(20, 2)
    left, turn = np.concatenate([[[0, 0]], fingers]) + (1.0, 0.3), (-1, 1)
    arms = [side for point in np.array([(0.42, -0.15), (0.8, -0.65), (1.0, 0.1)]) for side in (point, point * turn)]
    return np.concatenate([[(0, 0.3)], arms, left, left * turn])


def occlusion(report: Report, dominance: str) -> Chart:
    # The hands set the scale: a shoulder is never missing in training, so removing one can dwarf every finger.
    largest = max((node.fall or 0 for row in report.occlusion for node in row.nodes[BODY.stop :]), default=0)
    colours = arm_colours(report.arms)
    rows = [row for row in report.occlusion if row.dominance == dominance and row.clips]
    return Chart(
        f"occlusion-{dominance}",
        f"What donors lean on: {SIDES[dominance]} clips"
        if dominance != "neither"
        else "What donors lean on when neither hand leads",
        f"On {report.donor_title()}. A node's area is the fall in the true word's logit when it "
        f"is removed (full size from {largest:.2f}); below, the fall without a whole hand. The signer faces us, so "
        "their left is on the right.",
        [_map(row, colours[row.arm], largest) for row in rows],
        across=2,
    )


def _map(row: Occlusion, colour: str, largest: float) -> Panel:
    pose = _pose()
    x, y = ([v for bone in BONES for v in (*pose[list(bone), axis].tolist(), None)] for axis in (0, 1))
    shares = [float(np.clip((node.fall or 0) / largest, 0, 1)) if largest > 0 else 0 for node in row.nodes]
    nodes = Points(
        pose[:, 0].tolist(),
        pose[:, 1].tolist(),
        colour=[MUTED if node.fall is None else colour for node in row.nodes],
        size=[max(_SMALLEST, _LARGEST * share**0.5) for share in shares],
        opacity=0.9 if row.status == "resolved" else 0.5,
        hover=[f"{name}: {fall_text(node)}" for name, node in zip(NAMES, row.nodes, strict=True)],
    )
    return Panel(
        f"{row.arm}, {row.clips} clips{': unresolved' if row.status == 'unresolved' else ''}",
        Axis(span=(-1.9, 1.9), hidden=True),
        Axis(span=(-0.8, 1.6), hidden=True),
        [Line(x, y, colour=BAND, width=2), nodes],
        height=220,
        square=True,
        footer=f"right block {fall_text(row.right)}\nleft block {fall_text(row.left)}",
    )
