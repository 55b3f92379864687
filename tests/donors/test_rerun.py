"""A study's export, run again in a colleague's home."""

import io
import tomllib
import zipfile

import numpy as np

from signlab.app.export import bundle
from signlab.app.operations import transfer
from signlab.models.corpus.synthetic import generate
from tests.donors.test_donors import CORPORA, STUDY, done, lab, studied  # noqa: F401 (a fixture)
from tests.service import add_corpus

SPEC = STUDY | {
    "arms": ["standard", "best", "pooled"],
    "arm": {"pooled": {"donor": ["small-donor", "other"], "training": {"rate": 0.05}}},
    "methods": ["finetune", "prototype"],
    "occlusion": True,
}


def test_a_colleague_gets_equal_cells(lab, new_lab, monkeypatch):  # noqa: F811
    monkeypatch.setattr(bundle, "drawn", lambda charts, _: [{"svg": b""} for _ in charts])
    report = studied(lab, SPEC)
    archive = zipfile.ZipFile(io.BytesIO(lab.api.get(f"studies/{report['id']}/export?donors=true").content))
    spec, readme = tomllib.loads(archive.read("rerun/spec.toml").decode()), archive.read("rerun/README.md").decode()
    files = [name for name in archive.namelist() if name.startswith("rerun/donors/")]
    assert len(files) == 3 and spec["versions"].keys() == CORPORA.keys()
    assert all(f"| {name} (synthetic) | `{version}` |" in readme for name, version in spec["versions"].items())

    monkeypatch.setattr(transfer, "training_slots", lambda _: (1e5, "bfloat16"))  # quite another machine
    for given in (files, []):
        other = new_lab()
        for name in CORPORA:
            npz = lab.api.get(f"corpora/{name}/export").content
            done(other, "corpora", data={"name": name}, files={"file": (f"{name}.npz", npz)})
        for name in given:
            done(other, "donors", files={"file": archive.read(name)})
        study = other.api.post("studies", json=spec).json()["id"]
        assert other.work().count("donor.train") == 3 - len(given)
        again = other.api.get(f"studies/{study}/report").json()
        assert all(again[part] == report[part] for part in ("cells", "donors", "occlusion", "gains"))
        assert any("trained elsewhere" in note for note in again["notes"]) == bool(given)

    add_corpus(other.store, "other", generate(4, 4, seed=14))
    assert "other has the version" in other.api.post("studies", json=spec).json()["detail"]


def test_a_corpus_without_ids_keeps_its_version_on_the_way(new_lab):
    corpus, homes = CORPORA["other"], [new_lab(), new_lab()]
    np.savez(file := io.BytesIO(), xy=corpus.xy, offsets=corpus.offsets, label=corpus.label)
    data = file.getvalue()
    for home in homes:
        done(home, "corpora", data={"name": "c"}, files={"file": ("c.npz", data)})
        data = home.api.get("corpora/c/export").content
    assert len({home.api.get("corpora/c").json()["version"] for home in homes}) == 1
