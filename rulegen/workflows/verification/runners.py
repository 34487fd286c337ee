"""Runs emitted or deployed code, for real, on a table of rows."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa

from rulegen.emitters.options import EmitOptions
from rulegen.errors import RulegenError
from rulegen.language.ruleset import RuleSet
from rulegen.sql.connections import EMBEDDED, connect, dialect_of
from rulegen.sql.databases import Columns, Database, QueryError
from rulegen.sql.dialects import DIALECTS, name_parts

ROW_NUMBER = "rulegen_row"  # a column of every table that is run, since SQL has no order

_SCRATCH = "rulegen_verify"
_COMMENTS = r"(?:\s|--[^\n]*+|/\*.*?\*/)*+"
_NAME = r'(?:"(?:[^"]|"")*+"|`(?:[^`]|``)*+`|IDENTIFIER\(\'(?:\\.|[^\'])*+\'\)|[\w$]+)'
_PATH = rf"{_NAME}(?:\.{_NAME})*"
_VIEW = re.compile(rf"{_COMMENTS}CREATE\s[\w\s]*?VIEW\s+{_PATH}\s+AS\b", re.I | re.S)
_QUERY = re.compile(rf"{_COMMENTS}(SELECT|WITH)\b", re.I | re.S)
_SOURCE = re.compile(rf"^[ \t]*FROM\s+({_PATH})\s+AS t\b", re.M)
_DBT_SOURCE = re.compile(r"^([ \t]*FROM\s+)\{\{ *(?:ref|source)\(.*\) *\}\}", re.M)
_DBT_CONFIG = re.compile(r"^\{\{\s*config\(.*?\)\s*\}\}", re.M | re.S)


class CodeFailed(RulegenError):
    """The code under test did not run."""


class Answer(NamedTuple):
    """`rule` is None where the code does not give it."""

    prediction: Any
    rule: str | None = None
    probabilities: tuple[float, ...] = ()


@dataclass(frozen=True)
class Raised:
    """Stands for the prediction on a row that the code could not decide."""

    message: str


class PythonRunner:
    def __init__(self, code: str, rules: RuleSet, options: EmitOptions) -> None:
        self.classes = rules.classes if options.probabilities else ()
        self.module: dict[str, Any] = {"__name__": _SCRATCH}
        try:
            exec(compile(code, "<code>", "exec"), self.module)
        except (Exception, SystemExit) as error:
            raise CodeFailed(f"Python could not load the code: {type(error).__name__}: {error}") from None
        if "predict" not in self.module:
            raise CodeFailed("the code has no function `predict`")

    def answers(self, rows: pa.Table) -> list[Answer]:
        return list(map(self._answer, rows.to_pylist()))

    def _answer(self, row: dict[str, Any]) -> Answer:
        module = self.module
        try:
            shares = module["predict_proba"](row) if self.classes else {}
            rule = module["decide"](row)[1] if "decide" in module else None
            return Answer(module["predict"](row), rule, tuple(shares[label] for label in self.classes))
        except Exception as error:
            return Answer(Raised(f"{type(error).__name__}: {error}"))


class SqlRunner:
    """Points SQL of any form at a temporary table."""

    def __init__(self, code: str, rules: RuleSet, options: EmitOptions, database: Database) -> None:
        self.database, self.outputs = database, options.outputs(rules)
        dialect = database.dialect
        # A temporary table hides a real one of its name, which also serves SQL that someone has rewritten.
        self.table = name_parts(options.table)[-1] if options.table else _SCRATCH
        scratch = dialect.identifier(self.table)
        if found := _DBT_SOURCE.search(code):
            code = code[: found.end(1)] + scratch + code[found.end() :]
            code = _DBT_CONFIG.sub("", code).replace("{{ '{' }}", "{")
        if found := _VIEW.match(code):
            code = code[found.end() :]
        if found := _SOURCE.search(code):
            code = code[: found.start(1)] + scratch + code[found.end(1) :]
        code = code.strip().removesuffix(";")
        if not _QUERY.match(code):
            code = f"SELECT {ROW_NUMBER}, (\n{code}\n) AS {dialect.identifier(self.outputs[0])} FROM {scratch}"
        self.results = f"(\n{code}\n) AS verified"  # as a subquery it can only read

    def answers(self, rows: pa.Table) -> list[Answer]:
        prediction, rule, *shares = self.outputs
        with self.database.temporary(self.table, rows):
            names = map(self.database.dialect.identifier, self._columns)
            found = self._fetch(f"SELECT {', '.join(names)} FROM {self.results} ORDER BY 1")
        if found[ROW_NUMBER] != list(range(rows.num_rows)):
            raise CodeFailed(f"the SQL gave {len(found[ROW_NUMBER]):,} rows, not one for each of {rows.num_rows:,}")
        probabilities = zip(*(found[name] for name in shares), strict=True) if shares else itertools.repeat(())
        return list(map(Answer, found[prediction], found.get(rule, itertools.repeat(None)), probabilities))

    @cached_property
    def _columns(self) -> list[str]:
        """Those to fetch, which leaves out the inputs. Only `rule` may be absent."""
        prediction, rule, *shares = self.outputs
        present = self._fetch(f"SELECT * FROM {self.results} LIMIT 0")
        for name in ROW_NUMBER, prediction, *shares:
            if name not in present:
                cause = "does not keep the table's columns" if name == ROW_NUMBER else f"has no output `{name}`"
                raise CodeFailed(f"the SQL {cause}", help="give the options that it was emitted with")
        return [name for name in (ROW_NUMBER, prediction, rule, *shares) if name in present]

    def _fetch(self, query: str) -> Columns:
        try:
            return self.database.fetch(query)
        except QueryError as error:
            is_about_table = re.search(r"(?i)no such table|(table|relation)\b.*(exist|found)", error.message)
            raise CodeFailed(error.message, help="name its table with `--table`" if is_about_table else None) from None


Runner = PythonRunner | SqlRunner


@contextlib.contextmanager
def runner_for(target: str, code: str, rules: RuleSet, options: EmitOptions, url: Any = None) -> Iterator[Runner]:
    """`url` may also be an open connection."""
    if url is not None and dialect_of(url) != target:
        raise RulegenError(f"the target is {target}, but the database is {dialect_of(url)}")
    if target == "python":
        yield PythonRunner(code, rules, options)
        return
    if url is None and target not in EMBEDDED:
        advice = f"add `--url {target}://USER@HOST/DATABASE`; only temporary tables are written"
        raise RulegenError(f"verifying on {DIALECTS[target].title} needs a server", help=advice)
    with connect(EMBEDDED[target] if url is None else url) as database:
        yield SqlRunner(code, rules, options, database)
