import json
import zipfile

import pytest

from signlab.app.export.bundle import write_bundle
from signlab.app.operations import cells, reports, studies, transfer
from signlab.models.errors import InputError
from tests.studies.cells import cells_csv

CSV = cells_csv()


def report_of(store, text, **options):
    return reports.report(store, transfer.import_cells(store, text.encode(), "cells", **options))


def test_cells_become_a_report(store):
    report = report_of(store, CSV)
    overall = report.gains[0]
    assert (overall.target, overall.shots, overall.gain, overall.verdict) == (None, None, 6, "gain")
    assert (overall.baseline, overall.baseline_accuracy, overall.donors, overall.baseline_donors) == ("plain", 49, 3, 4)
    assert {(row.target, row.shots): row.tests for row in report.gains if row.target != "south" and row.shots != 5} == {
        (None, None): 1,
        (None, 1): 2,
        ("north", None): 2,
        ("north", 1): 4,
    }
    assert report.answer.startswith("Against plain, new gains 6.0 points with prototypes (95% interval +4.")
    assert (report.state, len(report.cells), report.missing_cells) == ("done", 84, 0)
    assert report_of(store, CSV, baseline="New").gains[0].verdict == "loss"


@pytest.mark.parametrize(
    "saved",
    [
        CSV.replace(",", ";").replace(".", ","),
        "\ufeffMy results\r\n\r\n" + CSV.replace(",", "\t").replace("\n", "\r\n\r\n"),
        CSV.replace("donor_seed", "Donor Seed").replace("prototype", "Prototype").replace("new,1", "NEW ,1.0"),
        CSV.replace(".5\n", ".5%\n"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(store, saved):
    assert report_of(store, saved).gains == report_of(store, CSV).gains


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV.replace("shots", "size"), "no column 'shots'"),
        (CSV + CSV.splitlines()[1], "line 86: this cell is on line 2 too"),
        (CSV.replace("40.5", "nan"), "line 2: 'accuracy' is 'nan', which is not a number"),
        (CSV.replace("40.5", "140.5"), "outside 0 to 100"),
        (CSV.replace("north", "north\0"), "line 2: 'target' must be a name"),
        (CSV.splitlines()[0], "has 0 cells"),
        (CSV.splitlines()[0] + "\na,0,t,1,0,prototype,0.5", "fractions or percentages"),
    ],
)
def test_a_bad_file_names_its_fault_and_stores_nothing(store, text, message):
    with pytest.raises(InputError, match=message):
        report_of(store, text)
    assert studies.list_studies(store) == []


def test_fractions_are_scaled_when_said_to_be(store):
    assert report_of(store, CSV.splitlines()[0] + "\na,0,t,1,0,prototype,0.5", unit="fraction").cells[0].accuracy == 50


def test_a_missing_cell_is_reported_and_never_biases_the_gain(store):
    report = report_of(store, CSV.replace("new,0,south,5,2,prototype,61.5\n", ""))
    assert (report.missing_cells, report.gains[0].gain, report.gains[0].episodes) == (1, 6, 11)
    assert "1 of 84 cells are missing" in report.warnings[0]


def test_exported_cells_import_again(store):
    first = report_of(store, cells_csv(names=("=plain", "-new")))
    exported = cells.cells_csv(store, first.id)
    assert not any(line.startswith(("=", "-")) for line in exported.splitlines())
    assert report_of(store, exported).gains == first.gains


def test_names_stay_text_in_the_export(store):
    report = report_of(store, cells_csv(names=("a_b&$x^$", "<script>\\input{x}"), targets=("../up", "50%")))
    write_bundle(store, report.id, path := store.settings.home / "paper.zip")
    archive = zipfile.ZipFile(path)
    assert not any(".." in name for name in archive.namelist())
    assert b"<script>" not in archive.read("report.html")
    latex = archive.read("tables/gains.tex").decode()
    assert r"a\_b\&\$x\textasciicircum{}\$" in latex
    assert r"\input" not in latex
    assert "& +6.0 &" in latex
    assert archive.read("figures/gains.pdf").startswith(b"%PDF")
    assert b'width="237.6pt"' in archive.read("figures/gains.svg")  # 3.3 inches
    assert json.loads(archive.read("report.json"))["gains"][0]["gain"] == 6
