"""Stored work is reused by its key, so neither a key nor what it stands for may change unnoticed.

If a result here must change, raise `recipes.ALGORITHM`. If only keys change, all stored work is done again.
`pinned.json` holds what signlab 0.1.0 computed. The arm `hands` is its `best`.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from signlab.models.corpus.synthetic import generate
from tests.service import add_corpus
from tests.topics.lab import Lab

PINNED = Path(__file__).with_name("pinned.json")
SPEC = {
    "donor": "d",
    "targets": ["t"],
    "arms": ["standard", "mirrored", "hands"],
    "arm": {"hands": {"base": "best", "encoder": "hands", "pairs": 1.0, "invent": ["backwards", "fingers"]}},
    "preset": "smoke",
    "donor_seeds": 1,
    "shots": [1, 2],
    "eval_seeds": 1,
    # At the presets' rates, a difference in rounding between processors grows to several percent of the loss.
    "training": {"epochs": 4, "batch": 16, "micro_batch": 16, "rate": 0.003},
    "finetune": {"epochs": 3, "micro_batch": 16, "rate": 0.003},
} | dict.fromkeys(("occlusion", "mechanism", "floors"), False)


def measured(folder):
    """By arm: the donor's loss in each epoch, and each method's guesses at the test clips."""
    lab = Lab(folder)
    add_corpus(lab.store, "d", generate(8, 8, seed=21))
    add_corpus(lab.store, "t", generate(8, 12, seed=22))
    study = lab.api.post("studies", json=SPEC).json()["id"]
    lab.work()
    report, found = lab.api.get(f"studies/{study}/report").json(), {}
    for donor in report["donors"]:
        curves = lab.api.get(f"jobs/{donor['id']}/metrics").json()
        found[donor["arm"]] = {"loss": next(curve["values"] for curve in curves if curve["name"] == "loss")}
    for cell in sorted(report["cells"], key=lambda cell: cell["shots"]):
        test = lab.api.get(f"studies/{study}/cells/{cell['id']}").json()["test"]
        words = sorted({clip["word"] for clip in test})
        guesses = "".join(str(words.index(clip["predicted"])) for clip in test)
        found[cell["arm"]][cell["method"]] = found[cell["arm"]].get(cell["method"], "") + guesses
    lab.store.engine.dispose()
    return found


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return measured(tmp_path_factory.mktemp("pinned"))


@pytest.mark.parametrize("arm", SPEC["arms"])
def test_a_small_study_gives_what_it_always_gave(results, arm):
    now, then = results[arm], json.loads(PINNED.read_text())[arm]
    assert now["loss"] == pytest.approx(then["loss"], rel=5e-3)  # from SSE4 to AVX-512, they differ by 2e-3
    for method in ("prototype", "finetune"):
        assert np.mean([a == b for a, b in zip(now[method], then[method], strict=True)]) >= 0.8
