"""Studies over REST, through real workers."""

import csv
import io
import zipfile

import httpx
import pytest
import torch

from signlab.models.arms import Arm
from signlab.models.corpus.synthetic import generate
from signlab.models.donor import Donor
from signlab.models.networks.official import official_views
from signlab.models.npz import read_npz
from signlab.models.recipes import Recipe, View
from tests.service import TOKEN, add_corpus, until
from tests.shared import DATA, needs_shared
from tests.studies.cells import cells_csv
from tests.system.small import BARE, WHOLE, add_corpora, finished


@pytest.fixture(scope="module")
def report(service):
    return finished(service, WHOLE)


def test_the_report_has_every_part(report):
    assert (report["state"], report["missing_cells"], report["failures"]) == ("done", 0, [])
    assert report["answer"].startswith("On synthetic data, against standard, mirrored")
    assert len(report["cells"]) == 2 * 2 * 2 * 2 * 2
    assert all(0 <= donor["in_language"] <= 100 for donor in report["donors"])
    assert {row["floor"] for row in report["floors"]} == {"chance", "untrained", "scratch", "landmarks"}
    assert {row["subset"] for row in report["audit_gains"]} == {"all", "tracked", "random"}
    assert {row["size"] for row in report["scaling"]} == {0.5, 1}
    assert {row["status"] for row in report["occlusion"]} == {"unresolved"}
    assert all(report[part] for part in ("in_language", "readability", "agreement", "signers", "advice"))


def test_the_gain_is_the_difference_of_the_cells_means(report):
    def mean(arm):
        values = [c["accuracy"] for c in report["cells"] if (c["arm"], c["method"]) == (arm, "finetune")]
        return sum(values) / len(values)

    overall = next(g for g in report["gains"] if (g["method"], g["target"], g["shots"]) == ("finetune", None, None))
    assert overall["gain"] == pytest.approx(mean("mirrored") - mean("standard"))
    assert not any(set(cell["support_signers"]) & set(cell["test_signers"]) for cell in report["cells"])


def test_a_cell_leads_to_all_that_made_it(service, report):
    cell = service.get(f"studies/{report['id']}/cells/{report['cells'][0]['id']}")
    assert cell["accuracy"] == pytest.approx(
        100 * sum(c["word"] == c["predicted"] for c in cell["test"]) / len(cell["test"])
    )
    assert len(cell["support"]) == cell["words"] * cell["shots"]
    assert cell["target_version"] == service.get("corpora/small-target")["version"]
    assert cell["donor_environment"]["torch"] == torch.__version__
    assert [curve["steps"] for curve in service.get(f"jobs/{cell['donor']}/metrics")] == [[1, 2]] * 3
    assert "held out" in service.get(f"jobs/{cell['donor']}/logs")[0]["text"]


def test_accuracy_by_word_adds_up_to_the_cells(service, report):
    rows = service.get(f"studies/{report['id']}/words", arm="mirrored", method="finetune", shots=2)
    cells = [c for c in report["cells"] if (c["arm"], c["method"], c["shots"]) == ("mirrored", "finetune", 2)]
    assert sum(row["predictions"] for row in rows) == sum(cell["test_clips"] for cell in cells)
    hits = sum(cell["accuracy"] * cell["test_clips"] for cell in cells)
    assert sum(row["accuracy"] * row["predictions"] for row in rows) == pytest.approx(hits)
    assert len(service.get(f"studies/{report['id']}/words")) == 8 * len(rows) == 80


def test_the_export_holds_every_figure_and_cell(service, report):
    archive = zipfile.ZipFile(io.BytesIO(service.api.get(f"studies/{report['id']}/export").content))
    figures = (
        "gains",
        "donors",
        "audit",
        "scaling",
        "in-language",
        "occlusion-left",
        "embedding-1-by-word",
        "confusions-1",
    )
    assert {f"figures/{name}.pdf" for name in figures} <= set(archive.namelist())
    cells, predictions = (
        list(csv.DictReader(io.StringIO(archive.read(f"{n}.csv").decode()))) for n in ("cells", "predictions")
    )
    assert len(cells) == report["expected_cells"]
    assert {row["cell"] for row in predictions} == {row["id"] for row in cells}
    assert archive.read("words.csv").startswith(b"arm,method,target,shots,word,accuracy,predictions\r\nmirrored,")
    methods = archive.read("methods.txt").decode()
    assert all(
        fact in methods for fact in ("synthetic", "width 8, 3 blocks", "1.2 times", "at least 50% of their frames")
    )


def test_the_same_study_trains_nothing_and_survives_its_twins_deletion(service, report):
    twin = service.api.post("studies", json=WHOLE | {"name": "twin"})
    assert (twin.status_code, twin.json()["state"]) == (202, "done")
    study = twin.json()["id"]
    assert service.get(f"studies/{study}/compare/{report['id']}")["differences"] == []
    assert service.api.delete(f"studies/{study}").status_code == 204
    assert service.api.get(f"studies/{study}").status_code == 404
    assert service.get(f"studies/{report['id']}/report") == report


def test_added_donors_reuse_the_rest_and_keep_the_corpus_version(service):
    add_corpus(service.store, "changing", generate(5, 6, seed=13))
    before = finished(service, BARE | {"targets": ["changing"], "donor_seeds": 1})
    assert before["gains"][0]["verdict"] == "too few donors"
    add_corpus(service.store, "changing", generate(4, 6, seed=14))
    service.post(f"studies/{before['id']}/donors", json={"more": 1})
    service.wait(f"studies/{before['id']}")
    after = service.get(f"studies/{before['id']}/report")
    assert [cell for cell in after["cells"] if cell["donor_seed"] == 0] == before["cells"]
    assert after["gains"][0]["donors"] == 2
    assert {job["attempt"] for job in service.get("jobs", study=before["id"])} == {1}


def test_a_diverged_donor_shows_its_cause(service):
    report = finished(service, BARE | {"arms": ["standard", "wild"], "arm": {"wild": {"training": {"rate": 1e30}}}})
    assert (report["state"], report["missing_cells"], report["gains"]) == ("failed", 8, [])
    assert ["Lower `rate`" in failure["error"] for failure in report["failures"]] == [True, True]
    assert "8 of 16 cells are missing" in report["warnings"][0]


def test_a_running_job_is_cancelled_and_retried_from_its_checkpoint(service):
    add_corpora(service.store)
    study = service.post(
        "studies", json=BARE | {"arms": ["standard"], "donor_seeds": 1, "training": {"epochs": 10_000}}
    )["id"]
    (job,) = (f"jobs/{job['id']}" for job in service.get("jobs", study=study, kind="donor.train"))
    until(lambda: service.get(job)["progress"])
    assert service.api.post(f"{job}/retry").status_code == 409
    assert service.post(f"{job}/cancel")["state"] == service.get(f"studies/{study}")["state"] == "cancelled"
    service.post(f"{job}/retry")
    until(lambda: any("Resumed after epoch" in line["text"] for line in service.get(f"{job}/logs")))
    assert service.post(f"studies/{study}/cancel")["jobs"].keys() == {"cancelled"}


def test_an_official_checkpoint_is_a_donor(service):
    network = Donor.untrained(Arm(), Recipe(), View(), ["a", "b"], 0).network
    torch.save(
        {key: view.clone() for key, view in official_views(network.encoder, network.head).items()}, file := io.BytesIO()
    )
    donor = service.post("donors", data={"name": "theirs"}, files={"file": file.getvalue()})["id"]
    assert service.wait(f"jobs/{donor}")["state"] == "done"
    add_corpus(service.store, "tiny", generate(2, 3, seed=15))
    arm = {"arms": ["theirs"], "arm": {"theirs": {"checkpoints": [donor]}}}
    report = finished(service, BARE | arm | {"donor": None, "targets": ["tiny"]})
    assert (report["state"], len(report["cells"]), report["donors"][0]["id"]) == ("done", 4, donor)


@needs_shared
def test_the_smoke_preset_doubles_chance_on_real_signs(service):
    for name in ("wlasl-holistic", "libras11"):
        add_corpus(service.store, f"real-{name}", read_npz(DATA / "corpora" / f"{name}.npz"))
    real = {
        "donor": "real-wlasl-holistic",
        "targets": ["real-libras11"],
        "methods": ["finetune", "prototype"],
        "finetune": {},
    }
    report = finished(service, BARE | real | {"arms": ["standard"], "donor_seeds": 1})
    assert [
        row["accuracy"] > 2 * 100 / 11 for row in report["accuracies"] if not row["target"] and not row["shots"]
    ] == [True] * 2


def test_a_bad_spec_queues_nothing(service):
    add_corpora(service.store)
    for change, message in (
        ({"targets": ["small-targte"]}, "targets: There is no corpus"),
        ({"shots": "x"}, "shots.0: "),
    ):
        answer = service.api.post("studies", json=BARE | change | {"name": "bad spec"})
        assert (answer.status_code, answer.json()["detail"][: len(message)]) == (422, message)
    assert "bad spec" not in [study["name"] for study in service.get("studies")]


def test_cells_are_imported_renamed_and_annotated(service):
    report = service.post("studies/import", content=cells_csv(), headers={"Content-Type": "text/csv"})
    assert report["gains"][0]["gain"] == 6
    changed = service.api.patch(f"studies/{report['id']}", json={"name": "Renamed", "note": "Why"}).json()
    assert (changed["name"], changed["note"]) == ("Renamed", "Why")


def test_only_health_is_open(service):
    with httpx.Client(base_url=service.url) as stranger:
        assert stranger.get("/api/v1/health").status_code == 200
        routes = [
            (method, "/" + path.strip("/"))
            for path, methods in service.get("openapi.json")["paths"].items()
            for method in methods
        ]
        pages = [
            ("get", path) for path in ("/", "/?token=wrong", "/_dash-layout", "/api/v1/docs", "/api/v1/openapi.json")
        ]
        for method, path in {*routes, *pages, ("post", "/_dash-update-component")} - {("get", "/api/v1/health")}:
            assert stranger.request(method, path, headers={"Authorization": "Bearer wrong"}).status_code == 401, path
    assert service.api.get("nowhere").json() == {"detail": "There is no such route. See /api/v1/docs."}


def test_the_link_logs_in_and_other_sites_cannot_use_the_cookie(service):
    with httpx.Client(base_url=service.url) as browser:
        login = browser.get(f"{service.url}//elsewhere.example/?view=cells&token={TOKEN}")
        assert login.headers["location"] == "/elsewhere.example/?view=cells"
        assert TOKEN not in login.headers["set-cookie"]
        assert browser.get("/api/v1/jobs").status_code == 200
        assert browser.post("/api/v1/jobs/x/cancel", headers={"Origin": service.url}).status_code == 404
        for headers in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {}):
            assert browser.post("/api/v1/jobs/x/cancel", headers=headers).status_code == 403
        assert browser.get("/api/v1/jobs", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
