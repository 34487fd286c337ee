"""The library's face: a Model, and the three ways to get one."""

from __future__ import annotations

from rulegen.files import FilePath
from rulegen.language import parser
from rulegen.model.display import Display
from rulegen.model.embedding import Embedding
from rulegen.model.evaluating import Evaluating
from rulegen.model.workbench import Workbench


class Model(Evaluating, Workbench, Embedding, Display):
    """A rule list. The first rule that matches a row decides it, and `str(model)` is its file."""


def load(path: FilePath) -> Model:
    """Reads a rule file."""
    return Model(parser.load(path))


def parse(text: str) -> Model:
    """Reads the text of a rule file."""
    return Model(parser.parse(text))
