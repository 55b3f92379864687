"""What every tab of a study is drawn from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dash import dcc

from signlab.app.dashboard import components
from signlab.app.dashboard.routing import Query
from signlab.app.links import cells_link, link
from signlab.app.operations.studies import StudyDetail
from signlab.app.store import Store
from signlab.models.transfer.report.records import Report
from signlab.models.transfer.report.tables import Table

_BADGED = ("Verdict", "Audit", "Reading")


@dataclass(frozen=True)
class View:
    store: Store
    report: Report
    record: StudyDetail
    query: Query

    def option(self, label: str, name: str, options: Mapping[Any, str]) -> tuple[Any, Any]:
        """The option that the address chooses, by default the first, and the control that changes it."""
        chosen = next((value for value in options if str(value) == self.query.get(name)), next(iter(options)))
        control = components.choice(
            label, options, chosen, lambda v: link("studies", self.report.id, **{**self.query, name: v})
        )
        return chosen, control if len(options) > 1 else None

    def table(self, table: Table) -> Any:
        """With a link from each row to the cells behind it."""
        rows: list[list[Any]] = [
            [
                components.badge(cell) if name in _BADGED and cell != "–" else cell
                for name, cell in zip(table.header, row, strict=True)
            ]
            for row in table.rows
        ]
        for row, source in zip(rows, table.sources, strict=False):
            row.append(dcc.Link("cells", href=cells_link(self.report.id, **source)))
        return components.table([*table.header, *[""] * bool(table.sources)], rows, table.labels)

    def numbers(self, table: Table) -> Any:
        """A table folded away under its chart."""
        return components.folded("The numbers", self.table(table))

    def card(self, table: Table) -> Any:
        return components.card(table.title, self.table(table), caption=table.caption) if table.rows else None
