"""A model as Python or SQL."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rulegen.emitters.options import EmitOptions
from rulegen.files import FilePath
from rulegen.model.base import BaseModel
from rulegen.options import only, pick, reject_unknown
from rulegen.tables.options import ReadOptions, Source

if TYPE_CHECKING:
    from rulegen.workflows.verification.result import Verification


class Embedding(BaseModel):
    """A model as Python or SQL."""

    def emit(self, to: str | None = None, *, template: FilePath | None = None, **options: Any) -> str:
        """The rules as code for `python`, `sqlite`, `duckdb`, `postgres`, `mysql` or `spark`, or through a template.

        The options are those of `rulegen emit`, such as `table`, `form`, `columns` and `probabilities`.
        """
        from rulegen.emitters.emit import emit

        return emit(self.program, to, only(EmitOptions, options), template)

    def verify(
        self,
        data: Source = None,
        to: str | None = None,
        *,
        url: Any = None,
        deployed: FilePath | None = None,
        **options: Any,
    ) -> Verification:
        """Runs the emitted code, or the file `deployed`, on `data` and on generated rows, beside the rules.

        `url` may also be an open connection or a SparkSession. The options are those of `emit` and of reading a table.
        """
        from rulegen.workflows.verification.verify import verify

        reject_unknown(options, EmitOptions, ReadOptions)
        emitting, reading = pick(EmitOptions, options), pick(ReadOptions, options)
        return verify(self.program, data, to=to, url=url, deployed=deployed, options=emitting, reading=reading)
