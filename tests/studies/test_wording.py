"""What a report and its methods say is what ran. No worker runs: the cells are made up."""

from dataclasses import replace

import numpy as np
import pytest

from signlab.app.export.methods import methods_paragraph
from signlab.app.operations import cells, reports, studies, transfer
from signlab.app.store.tables import Cell
from signlab.app.study_kinds.transfer import KIND
from signlab.app.validation import parse
from signlab.models.arms import ARMS
from signlab.models.corpus.synthetic import generate, phonology_table
from signlab.models.measures import NamedCorpus, measure
from signlab.models.transfer.planning.imported import read_cells
from signlab.models.transfer.planning.study import plan_study
from signlab.models.transfer.report import tables
from signlab.models.transfer.report.build import build_report
from signlab.models.transfer.report.results import Results
from signlab.models.transfer.spec import StudySpec
from tests.service import add_corpus
from tests.studies.cells import cells_csv


def corpus_of(name, seed):
    """With signers of its own. All but "made" stand for real corpora."""
    corpus = generate(6, 6, seed=seed)
    return replace(corpus, synthetic=name == "made", signer=np.char.add(name, corpus.signer))


CORPORA = {name: corpus_of(name, seed) for name, seed in (("made", 11), ("real", 12), ("t", 13))}
SOURCES = {name: NamedCorpus(name, f"{n:016x}", one, measure(one)) for n, (name, one) in enumerate(CORPORA.items())}
SPEC = {"donor": "real", "targets": ["t"], "shots": [1, 2], "eval_seeds": 3, "phonology": phonology_table(6, 12)}
SPEC |= {"mechanism": False}  # made-up cells have no tallies
LEVELS = {"untrained": 40, "landmarks": 30, "scratch": 20}

# What the paragraph says of each built-in arm, and of no other.
CLAIMS = {
    "exceeded 1.2 times the right hand's were mirrored in donor training and at adaptation.": "mirrored",
    "exceeded 1.2 times the right hand's were mirrored in donor training only.": "mirrored-donor",
    "exceeded 1.2 times the right hand's were mirrored at adaptation only.": "mirrored-adaptation",
    "All clips were mirrored in donor training only.": "always-flip",
    "mirroring half of the clips at random": "random-flip",
    "phonological features (weight 0.5)": "phonology",
    "an ensemble of 4, each a network that reads both hands": "best",
    "scaled cosines, with each clip as it was or mirrored": "best",
    "in turn: every kind of feature; place, movement and contact; handshape and orientation; handshape, con": "best",
    "principal axes over the training clips, and partly whitened": "best",
    "joined by half as many synthetic clips": "best",
    "invented by playing clips backwards.": "best",
    "adding idle hands, turning and skewing each hand, stretching": "best",
    "kernel ridge regression on their cosines with the support clips, with moments aligned in time, taking": "best",
    "started at the prototypes, for 5 epochs": "best",
    "statistics frozen": "best",
    "matched with the tuned encoder": "best",
}
OF_GRAPH_NETWORKS = ("a CTR-GCN", "softmax cross-entropy", "mean support embedding", "classified by the head")


def planned(sources=SOURCES, **changes):
    return plan_study(parse(StudySpec, SPEC | changes), sources, 8e9).plan


def filled(plan, levels=LEVELS, only=lambda series: True):
    """Donors score about 60, unless `levels` names their arm, and each further support clip adds 10."""
    random = np.random.default_rng(0)
    accuracy = {
        (one.id, e.id): levels.get(one.arm, 60) + 10 * (e.shots - 1) + random.normal(0, 1)
        for one in filter(only, plan.series)
        for e in filter(one.meets, plan.episodes)
    }
    return Results(plan, accuracy)


def report_of(results):
    return build_report(results, "id", "name", "done")


@pytest.mark.parametrize("arm", ARMS)
def test_the_methods_describe_each_built_in_arm(arm):
    alone = methods_paragraph(filled(planned(arms=[arm])))
    assert {claim for claim in CLAIMS if claim in alone} == {claim for claim in CLAIMS if CLAIMS[claim] == arm}
    assert {fact in alone for fact in OF_GRAPH_NETWORKS} == {arm != "best"}
    assert ("No dominance rule" in alone) == (ARMS[arm].dominance == "none")
    assert "A gain" not in alone and "our own" not in alone
    if arm != "standard":
        second = methods_paragraph(filled(planned(arms=["standard", arm]))).partition(f"The arm {arm} had 3 donors")[2]
        assert {claim for claim in CLAIMS if claim in second} == {claim for claim in CLAIMS if CLAIMS[claim] == arm}
        assert ("shared with standard" in second) == ("in pairs" in second) == (arm == "mirrored-adaptation")


def test_the_methods_claim_only_what_has_cells():
    plan = planned(audit={"tracked": 0.1}, donor_sizes=[0.5, 1])
    claims = ("mirrored had 3", "Fine-tuning", "same episodes", "As floors", "Smaller donors", "Its interval")
    assert all(claim in methods_paragraph(filled(plan)) for claim in claims)
    first = ("standard", 0, "prototype", 1)
    text = methods_paragraph(filled(plan, only=lambda s: (s.arm, s.donor_seed, s.method, s.size) == first))
    assert "standard had 1 donor." in text and "cells, " in text
    assert not [claim for claim in (*claims, "mirrored", "Occlusion", "probe") if claim in text]
    assert methods_paragraph(Results(plan, {})) == "No donor has a result yet."


def test_the_methods_claim_no_training_that_was_done_elsewhere():
    text = methods_paragraph(Results(*read_cells(cells_csv().encode())))
    assert "computed elsewhere" in text and "new had 3 donors" in text and "assumes that every donor met" in text
    assert "train" not in text.lower()
    plan = planned(donor="made", arms=["mine", "standard"], arm={"mine": {"checkpoints": ["a" * 16, "b" * 16]}})
    mine, standard = methods_paragraph(filled(plan)).split("The arm ")[1:]
    assert "outside this study." in mine and "CTR-GCN" not in mine and "made" not in mine
    assert "CTR-GCN" in standard and "like mine" not in standard
    assert plan.synthetic_arms == ["standard"]
    plan.settings["mine"].donor = plan.donor  # as when the checkpoints' files name their corpus
    assert "outside this study, on made (synthetic)." in methods_paragraph(filled(plan))
    assert plan.synthetic_arms == ["mine", "standard"]


def test_the_methods_tell_of_looks_and_of_clips_left_out():
    xy = CORPORA["t"].xy.copy()
    xy[: CORPORA["t"].offsets[2]] = np.nan
    corpus = replace(CORPORA["t"], xy=xy)
    plan = planned(SOURCES | {"t": NamedCorpus("t", "f" * 16, corpus, measure(corpus))})
    text = methods_paragraph(filled(plan.model_copy(update={"looks": {"mirrored": 2}})))
    assert "Of t, we left out 2 clips with no hand" in text
    assert "look 2 at the gain of mirrored, so its intervals are 99.5% ones" in text


def test_each_encoder_has_its_own_untrained_floor():
    plan = planned(arms=["standard", "random-flip", "best"], methods=["prototype"])
    results = filled(plan)
    of_best = {series.id for series in plan.floors("best") if series.floor == "untrained"}
    results.accuracy.update({key: value + 30 for key, value in results.accuracy.items() if key[0] in of_best})
    report = report_of(results)
    floors = [row for row in report.floors if (row.floor, row.target, row.shots) == ("untrained", None, None)]
    assert [row.arms for row in floors] == [["standard", "random-flip"], ["best"]]
    assert [row.accuracy for row in floors] == pytest.approx([45, 75], abs=1)
    assert report.answer.endswith("only by standard and random-flip.")
    assert report.warnings == [
        f"These do not beat the floor of the same encoder, untrained ({floors[1].accuracy:.1f}%): best."
    ]
    assert ["floor", "the encoder of best, untrained"] in [row[:2] for row in tables.accuracies(report).rows]


@pytest.mark.parametrize(
    ("landmarks", "said"),
    [(30, "beat every floor, by"), (59, "not shown to beat them all"), (70, "No arm beats every")],
)
def test_the_answer_says_whether_the_donors_beat_every_floor(landmarks, said):
    results = filled(planned(arms=["standard"], methods=["prototype"]), LEVELS | {"landmarks": landmarks})
    for series in (one for one in results.plan.series if one.donor):
        luck = 2 * (series.donor_seed - 1)
        results.accuracy.update({key: value + luck for key, value in results.accuracy.items() if key[0] == series.id})
    assert said in report_of(results).answer
    assert "floor" not in report_of(filled(planned(floors=False))).answer


def test_the_table_of_accuracies_follows_the_chosen_k():
    report = report_of(filled(planned()))
    assert [float(tables.accuracies(report, k).rows[0][2]) for k in (1, 2, None)] == pytest.approx([60, 70, 65], abs=1)


def test_only_the_arm_with_a_synthetic_donor_corpus_is_called_so(store):
    for name, corpus in CORPORA.items():
        add_corpus(store, name, corpus)
    spec = SPEC | {"arms": ["standard", "other"], "arm": {"other": {"donor": ["made", "real"]}}}
    study = transfer.submit(store, parse(StudySpec, spec)).id
    with store.write() as db:
        made_up = filled(reports.plan_of(store, study)).accuracy
        db.add_all(Cell(series=series, episode=episode, accuracy=value) for (series, episode), value in made_up.items())
    assert "pooled with their words kept apart" in methods_paragraph(reports.results(store, study))
    for id in (study, transfer.import_cells(store, cells.cells_csv(store, study).encode(), "again")):
        report = reports.report(store, id)
        assert report.answer.startswith("The donors of other were trained on synthetic data. Against standard")
        assert report.title(None) == "All targets (synthetic donor)"
        assert studies.get_study(store, id).synthetic_mark == KIND.fine_print(report).stamp.lower() == "synthetic donor"
        assert {cell.arm for cell in cells.list_cells(store, id) if cell.synthetic} == {"other"}
        assert "data are synthetic" not in KIND.methods(store, report) + KIND.fine_print(report).remark
