"""A model as Python or SQL."""

from __future__ import annotations

from typing import Any

from rulegen.emitters.options import EmitOptions
from rulegen.files import FilePath
from rulegen.model.base import BaseModel
from rulegen.options import only


class Embedding(BaseModel):
    """A model as Python or SQL."""

    def emit(self, to: str | None = None, *, template: FilePath | None = None, **options: Any) -> str:
        """The rules as code for `python`, `sqlite`, `duckdb`, `postgres`, `mysql` or `spark`, or through a template.

        The options are those of `rulegen emit`, such as `table`, `form`, `columns` and `probabilities`.
        """
        from rulegen.emitters.emit import emit

        return emit(self.program, to, only(EmitOptions, options), template)
