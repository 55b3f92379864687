"""Everything for a paper, as one zip."""

import base64
import zipfile
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import jinja2
import tomli_w

from signlab.app.charts import mechanism, results
from signlab.app.charts.occlusion import occlusion
from signlab.app.charts.records import Chart
from signlab.app.export.drawing import drawn
from signlab.app.export.latex import as_latex, escaped
from signlab.app.export.methods import methods_paragraph
from signlab.app.operations import cells, reports, studies
from signlab.app.store import Store
from signlab.models.transfer.report.records import Report
from signlab.models.transfer.report.tables import all_tables


def write_bundle(store: Store, study: str, path: Path) -> None:
    record, report = studies.get_study(store, study), reports.report(store, study)
    methods, tables = methods_paragraph(reports.results(store, study)), all_tables(report)
    remark = " ".join(["The data are synthetic."] * report.synthetic + report.warnings[: bool(report.missing_cells)])
    contents: dict[str, str | bytes] = {
        "report.json": report.model_dump_json(indent=1),
        "cells.csv": cells.cells_csv(store, study),
        "methods.txt": f"{methods}\n",
        "methods.tex": f"{escaped(methods)}\n",
        **{f"tables/{table.name}.tex": as_latex(table, remark) for table in tables},
    }
    if record.spec:
        contents["spec.toml"] = tomli_w.dumps(record.spec)
    charts, figures = [chart for chart in _charts(store, report) if chart.panels], []
    for chart, figure in zip(charts, drawn(charts, "Synthetic data" * report.synthetic), strict=True):
        contents |= {f"figures/{chart.name}.{kind}": data for kind, data in figure.items()}
        figures.append((chart, base64.b64encode(figure["svg"]).decode()))
    contents["figures/captions.txt"] = "".join(f"{c.name}: {c.title}. {c.caption} {remark}\n" for c, _ in figures)
    template = jinja2.Template((files("signlab.app.export") / "report.html").read_text("utf-8"), autoescape=True)
    contents["report.html"] = template.render(
        report=report, note=record.note, methods=methods, figures=figures, tables=tables
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
        if record.spec:  # gigabytes, for a large study
            with archive.open("predictions.csv", "w", force_zip64=True) as file:
                file.writelines(part.encode() for part in cells.predictions_csv(store, study))


def _charts(store: Store, report: Report) -> Iterator[Chart]:
    yield results.gains(report)
    yield results.gains(report, relative=True)
    yield from (results.gains(report, shots) for shots in report.shots if len(report.shots) > 1)
    yield from (
        draw(report) for draw in (results.donors, results.in_language, results.audit, results.scaling, results.signers)
    )
    yield from (results.by_shots(report, method) for method in report.methods)
    yield from (occlusion(report, side) for side in ("left", "right"))
    yield from (mechanism.readability(report), mechanism.agreement(report))
    for target in (use.name for use in report.targets if report.readability):
        maps = {arm: cells.embedding_map(store, report.id, arm, target) for arm in report.arms}
        yield from (mechanism.embedding(report, target, maps, by) for by in ("dominance", "word"))
        confused = {arm: cells.confusions(store, report.id, arm, target, report.methods[0]) for arm in report.arms}
        yield mechanism.confusions(report, target, report.methods[0], confused)
