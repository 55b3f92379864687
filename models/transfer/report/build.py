"""Putting the report together."""

from collections.abc import Sequence

from signlab.models.reports import Failure
from signlab.models.transfer.planning.plan import synthetic_mark
from signlab.models.transfer.report import accuracies, floors, gains, probes, text
from signlab.models.transfer.report.records import Audit, Report, Target
from signlab.models.transfer.report.results import Results
from signlab.models.transfer.report.searches import searches


def build_report(results: Results, id: str, name: str, state: str, failures: Sequence[Failure] = ()) -> Report:
    """The report on whatever results exist, with its answer and warnings."""
    plan, cells = results.plan, list(results.cells())
    tested = {use.name: set[str]() for use in plan.targets}
    for column in results.columns(None):
        tested[plan.episodes[column].target].update(plan.episodes[column].test_signers)
    expected = plan.count_cells()
    report = Report(
        id=id,
        name=name,
        state=state,
        answer="",
        synthetic=plan.synthetic,
        synthetic_mark=synthetic_mark([use.synthetic for use in plan.targets]) if plan.synthetic else "",
        synthetic_remark=text.synthetic_remark(plan),
        notes=plan.notes,
        warnings=[],
        failures=list(failures),
        expected_cells=expected,
        missing_cells=expected - len(cells),
        arms=plan.arms,
        methods=plan.methods,
        shots=results.shots,
        donor=plan.donor,
        donor_corpora={arm: use for arm in plan.arms if (use := plan.donor_of(arm))},
        targets=[Target(**use.model_dump(), tested_signers=len(tested[use.name])) for use in plan.targets],
        donors=accuracies.donors(results),
        gains=gains.gains(results),
        accuracies=accuracies.accuracies(results),
        floors=floors.floor_accuracies(results),
        floor_gains=floors.floor_gains(results),
        searches=searches(results),
        signers=gains.signer_gains(results),
        advice=gains.advice(results),
        in_language=accuracies.in_language(results),
        occlusion=probes.occlusion(results),
        readability=probes.readability(results),
        agreement=probes.agreement(results),
        audits=[Audit(**a.model_dump(), status="audited" if a.auditable else "cannot be audited") for a in plan.audits],
        audit_gains=gains.audit_gains(results),
        scaling=gains.scaling(results),
        cells=[cell for series, cell in cells if not series.floor and cell.size == 1 and cell.subset == "all"],
    )
    report.answer, report.warnings = text.answer(report), text.warnings(report)
    return report
