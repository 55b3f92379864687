"""Topic studies."""

from collections.abc import Iterable, Iterator

from signlab.app.charts import sweeps
from signlab.app.charts import topics as charts
from signlab.app.charts.records import Chart
from signlab.app.operations import topics
from signlab.app.store import Store
from signlab.app.study_kinds import FinePrint, StudyKind
from signlab.models.topics import text
from signlab.models.topics.methods import methods_paragraph
from signlab.models.topics.report import TopicReport


def _charts(store: Store, report: TopicReport) -> Iterator[Chart]:
    if report.results:
        yield from (charts.intervals(report), charts.against_flops(report))
    yield from sweeps.all_settings(text.searches(report))
    yield charts.search_curves(topics.searches(store, report.id))


def _methods(store: Store, report: TopicReport) -> str:
    with store.read() as db:
        recipes = {r.features: topics.find_detector(db, r.detectors[0].id).recipe for r in report.results}
    return methods_paragraph(report, recipes)


def _fine_print(report: TopicReport) -> FinePrint:
    if report.constructed:
        return FinePrint("Constructed videos", " ".join(["The videos are constructed.", *report.warnings]))
    return FinePrint("", " ".join(report.warnings))


def _files(store: Store, report: TopicReport) -> dict[str, Iterable[str]]:
    return {"results.csv": [topics.results_csv(report)], "predictions.csv": topics.predictions_csv(store, report)}


KIND = StudyKind(
    section="topics",
    mark="constructed",
    Report=TopicReport,
    report=topics.report,
    brief=lambda report: text.all_tables(report)[:1],
    tables=text.all_tables,
    charts=_charts,
    methods=_methods,
    fine_print=_fine_print,
    files=_files,
)
