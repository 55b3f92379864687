"""A report for the terminal."""

from typing import Any

from signlab.app.cli.commands import topics
from signlab.app.cli.output import table
from signlab.models.transfer.report import tables
from signlab.models.transfer.report.records import Report
from signlab.models.transfer.report.text import advised


def as_text(document: dict[str, Any]) -> str:
    if "gains" not in document:
        return topics.as_text(document)
    report = Report.model_validate(document)
    brief = [t for t in tables.all_tables(report) if t.name != "signers" and not t.name.startswith("gains-k")]
    remarks = [
        *(f"Failed: {failure.title}: {failure.error}" for failure in report.failures),
        *(f"Warning: {warning}" for warning in report.warnings),
        *(f"Note: {note}" for note in report.notes),
    ]
    unresolved = {(r.arm, r.method) for r in report.gains if not (r.target or r.shots) and r.verdict == "within noise"}
    parts = [
        f"{report.name} ({report.id}, {report.state})",
        report.answer,
        *(f"{part.title}\n{table(part.header, part.rows)}" for part in brief),
        "\n".join(advised(row) for row in report.advice if (row.arm, row.method) in unresolved),
        "\n".join(remarks),
    ]
    return "\n\n".join(filter(None, parts))
