"""A model as a page or a notebook table."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rulegen.model.base import BaseModel
from rulegen.options import only
from rulegen.tables.options import ReadOptions, Source

if TYPE_CHECKING:
    from rulegen.report.html.page import Report


class Display(BaseModel):
    def report(self, table: Source, *, title: str | None = None, weights: Any = None, **reading: Any) -> Report:
        """One self-contained HTML page on the rules and how they do on a table with known answers."""
        from rulegen.report.html.page import report

        return report(self.rules, table, title, weights, only(ReadOptions, reading))

    def _repr_html_(self) -> str:
        from rulegen.report.html.notebook import notebook_table

        return notebook_table(self.rules)
