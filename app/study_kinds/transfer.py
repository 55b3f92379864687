"""Transfer studies, whether signlab ran them or their cells were imported."""

from collections.abc import Iterable, Iterator

from signlab.app.charts import mechanism, results, sweeps
from signlab.app.charts.occlusion import occlusion
from signlab.app.charts.records import Chart
from signlab.app.export.methods import methods_paragraph
from signlab.app.operations import cells, reports, studies
from signlab.app.store import Store
from signlab.app.study_kinds import FinePrint, StudyKind
from signlab.models.reports import Table
from signlab.models.transfer.report.records import Report
from signlab.models.transfer.report.tables import all_tables
from signlab.models.transfer.report.text import advised


def _brief(report: Report) -> list[Table | str]:
    unresolved = {(r.arm, r.method) for r in report.gains if not (r.target or r.shots) and r.verdict == "within noise"}
    return [
        *(table for table in all_tables(report) if table.name != "signers" and not table.name.startswith("gains-k")),
        "\n".join(advised(row) for row in report.advice if (row.arm, row.method) in unresolved),
    ]


def _charts(store: Store, report: Report) -> Iterator[Chart]:
    yield results.gains(report)
    yield results.gains(report, relative=True)
    yield from (results.gains(report, shots) for shots in report.shots if len(report.shots) > 1)
    yield from (
        draw(report) for draw in (results.donors, results.in_language, results.audit, results.scaling, results.signers)
    )
    yield from (results.by_shots(report, method) for method in report.methods)
    yield from sweeps.all_settings(report.searches)
    yield from (occlusion(report, side) for side in ("left", "right"))
    yield from (mechanism.readability(report), mechanism.agreement(report))
    for target in (use.name for use in report.targets if report.readability):
        maps = {arm: cells.embedding_map(store, report.id, arm, target) for arm in report.arms}
        yield from (mechanism.embedding(report, target, maps, by) for by in ("dominance", "word"))
        confused = {arm: cells.confusions(store, report.id, arm, target, report.methods[0]) for arm in report.arms}
        yield mechanism.confusions(report, target, report.methods[0], confused)


def _fine_print(report: Report) -> FinePrint:
    unfinished = [report.answer] if report.searching else report.warnings[:1] if report.missing_cells else []
    uses = [part for use in (*report.donor_corpora.values(), *report.targets) for part in use.parts or [use]]
    hashes = list(dict.fromkeys(f"{use.title} has the hash {use.version}." for use in uses if use.version))
    stamp = report.synthetic_mark.capitalize() + (" data" if report.synthetic_mark.endswith("synthetic") else "")
    return FinePrint(stamp, " ".join([report.synthetic_remark, *unfinished]).strip(), hashes)


def _files(store: Store, report: Report) -> dict[str, Iterable[str]]:
    files: dict[str, Iterable[str]] = {"cells.csv": [cells.cells_csv(store, report.id)]}
    if studies.get_study(store, report.id).kind == "transfer":
        files["words.csv"] = [cells.words_csv(store, report.id)]
        files["predictions.csv"] = cells.predictions_csv(store, report.id)
    return files


KIND = StudyKind(
    section="studies",
    Report=Report,
    report=reports.report,
    brief=_brief,
    tables=all_tables,
    charts=_charts,
    methods=lambda store, report: methods_paragraph(reports.results(store, report.id)),
    fine_print=_fine_print,
    files=_files,
)
