"""What a recogniser may claim, given what its donor has seen."""

import json
from dataclasses import replace

import numpy as np
import pytest

from signlab.app.store import corpora
from signlab.app.store.recognisers import StoredRecogniser
from signlab.models.audit.training_clips import TrainingClips
from signlab.models.measures import NamedCorpus, measure
from signlab.models.npz import read_npz
from signlab.models.recogniser.estimate import vocabulary
from signlab.models.recogniser.runtime import open_session
from signlab.models.recogniser.verdict import basis, check_donor, judged, verdict
from tests.recognisers.made_up import LANGUAGE
from tests.recognisers.test_assessment import assessed
from tests.recognisers.test_service import ASKED, as_json, result
from tests.released.test_released import RELEASED, opened
from tests.service import add_corpus, command
from tests.shared import DATA, needs_shared

COUNT = np.arange(len(LANGUAGE))
OURS = replace(LANGUAGE, clip_id=(7069 + 31 * COUNT).astype(str), language="ase", synthetic=False)
OTHER_IDS, OTHER_NAMES = {"clip_id": (9001 + 31 * COUNT).astype(str)}, {"signer": np.char.add("x", OURS.signer)}


def remembered(corpus):
    return TrainingClips.of(NamedCorpus("d", "", corpus, measure(corpus)), np.arange(len(corpus)), np.arange(0))


def claim(seen):
    check = check_donor(seen, OURS)
    found, trials = assessed(OURS, np.eye(7)[np.unique(OURS.label, return_inverse=True)[1]])
    found = judged(found, check)
    return basis(found, check), verdict(found, vocabulary(OURS, trials), check)


@pytest.mark.parametrize(
    ("changes", "expected", "said"),
    [
        (OTHER_NAMES, "not signer-disjoint", "trained on 35 of the examples"),
        (OTHER_IDS, "not signer-disjoint", "trained on 5 of the signers"),
        (OTHER_NAMES | {"clip_id": COUNT.astype(str)}, "donor not checked", "no id that names their video"),
        (OTHER_IDS | {"signer": np.full(35, "")}, "donor not checked", "name no signer"),
        (OTHER_IDS | OTHER_NAMES, "on unseen signers", "on unseen signers"),
        ({"language": "bfi"}, "on unseen signers", "on unseen signers"),
    ],
)
def test_a_donor_corpus_from_another_tracker(changes, expected, said):
    mark, sentence = claim([remembered(replace(OURS, xy=OURS.xy + 0.01, **changes))])
    assert mark == expected and said in sentence and ("unseen" in sentence) == ("unseen" in mark)


def test_a_donor_whose_clips_are_not_known_is_not_vouched_for():
    mark, sentence = claim([])
    assert mark == "donor not checked" and "unseen" not in sentence and "could not be checked" in sentence


@needs_shared
def test_the_same_real_videos_tracked_by_two_tools():
    hands, holistic = (read_npz(DATA / f"corpora/wlasl-{name}.npz") for name in ("hands", "holistic"))
    check = check_donor([remembered(hands)], holistic)
    assert check.clips == np.isin(holistic.clip_id, hands.clip_id).sum() > 400
    assert check.signers == np.intersect1d(hands.signer, holistic.signer).tolist()


def card(exported):
    return {key: json.loads(value) for key, value in open_session(exported).get_modelmeta().custom_metadata_map.items()}


def test_a_synthetic_donor_is_named_everywhere(service, donor):
    add_corpus(service.store, "as-if-real", OURS)
    result(service, "recognisers", json={"name": "mixed", "donor": donor, "corpus": "as-if-real"})
    record, exported = service.get("recognisers/mixed"), card(service.api.get("recognisers/mixed/export").content)
    answer = service.post("recognisers/mixed/predict/landmarks", json=as_json(ASKED))
    for said in (record, exported, answer):
        assert (said["synthetic"], said["synthetic_parts"]) == (True, ["donor"])
    assert exported["verdict"] == record["verdict"]
    assert "mixed (synthetic donor)" in command(service.home, "recogniser", "list").stdout


def test_a_released_recogniser_is_checked_when_it_is_read(tmp_path):
    with opened("home", tmp_path) as lab:
        theirs = corpora.open_named(lab.store, "donor").corpus
        version = corpora.write_version(lab.store, replace(theirs, xy=theirs.xy + 0.01))
        with lab.store.write() as db:
            db.merge(version)
            db.flush()
            db.get_one(StoredRecogniser, "signs").examples = version.id
        record = lab.api.get("recognisers/signs").json()
        assert RELEASED["recogniser"]["estimate"]["signer_disjoint"] and not record["estimate"]["signer_disjoint"]
        assert "the donor was trained on" in card(lab.api.get("recognisers/signs/export").content)["verdict"]
        assert record["synthetic_parts"] == ["donor", "examples"]
        assert "never checked" in lab.api.get("corpora/target/dominance").json()["warnings"][0]
