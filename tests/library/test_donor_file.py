import json
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import save_file

from signlab.models.arms import ARMS
from signlab.models.corpus.synthetic import generate
from signlab.models.donor import Donor, finish_donor, start_donor
from signlab.models.donor.file import is_own_format
from signlab.models.errors import InputError
from signlab.models.measures import NamedCorpus, measure
from signlab.models.recipes import PRESETS, View

CORPUS = generate(4, 3, seed=1)
SOURCE = NamedCorpus("made-up", "v1", CORPUS, measure(CORPUS))


@pytest.fixture(scope="module")
def donor():
    donor, training = start_donor(CORPUS, np.arange(8), ARMS["best"], PRESETS["smoke"].training, View(), 3)
    list(training.epochs())
    return replace(finish_donor(donor, training, [SOURCE], np.arange(8, 12)), name="best", whole_arm=ARMS["best"])


def test_the_file_names_its_corpus_arm_and_versions(donor, tmp_path):
    donor.save(str(tmp_path / "donor"))
    loaded = Donor.load(tmp_path / "donor")
    assert (loaded.digest, loaded.seed, loaded.in_language) == (donor.digest, 3, donor.in_language)
    assert (loaded.arm, loaded.whole_arm, loaded.recipe, loaded.view) == (donor.arm, ARMS["best"], donor.recipe, View())
    assert loaded.versions["torch"] == torch.__version__
    (seen,) = loaded.corpora
    assert (seen.name, seen.version, seen.synthetic, seen.held_out.sum()) == ("made-up", "v1", True, 4)
    np.testing.assert_array_equal(seen.fingerprint, SOURCE.measures.fingerprint)
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "donor").read_bytes()


def test_format_1_loads_and_is_matched_as_best(donor, tmp_path):
    settings = {name: asdict(getattr(donor, name)) for name in ("arm", "recipe", "view")}
    saved = {"format": 1, "weights": donor.network.state_dict(), "words": donor.words, "seed": 3, **settings}
    torch.save(saved, tmp_path / "old.pt")
    torch.save(donor.network.state_dict(), tmp_path / "other.pt")
    loaded = Donor.load(tmp_path / "old.pt")
    assert (loaded.digest, loaded.corpora, loaded.likely_arm) == (donor.digest, (), ARMS["best"])
    assert [is_own_format(tmp_path / name) for name in ("old.pt", "other.pt")] == [True, False]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header: header.update(format=99), "Upgrade signlab"),
        (lambda header: header["recipe"].update(width=10**9), "width is not between"),
        (lambda header: header["recipe"].update(width=24), "do not fit"),
        (lambda header: header["arm"].update(invent=["fingers"] * 40), "damaged"),
        (lambda header: header["arm"].update(pairs="many"), "wrong type"),
        (lambda header: header["arm"].update(encoder="os:system"), "not known here"),
        (lambda header: header["corpora"][0]["signer"].pop(), "differ in length"),
        (lambda header: header.clear(), "not a donor"),
    ],
)
def test_a_changed_header_gets_a_message(donor, tmp_path, change, message):
    donor.save(path := tmp_path / "donor")
    with safe_open(path, "pt") as file:
        header = json.loads(file.metadata()["signlab"])
    change(header)
    save_file(donor.network.state_dict(), path, {"signlab": json.dumps(header)})
    with pytest.raises(InputError, match=message):
        Donor.load(path)


@pytest.mark.parametrize("kept", [0, 5, 1000, -1])
def test_a_file_cut_short_gets_a_message(donor, tmp_path, kept):
    donor.save(path := tmp_path / "donor")
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match="cut short"):
        Donor.load(path)
