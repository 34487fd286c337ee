"""What each SQL engine does differently. In the patterns, `{0}` and `{1}` stand for operands."""

import datetime
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from rulegen.errors import RulegenError
from rulegen.language.expressions import Constant
from rulegen.language.words import name_text
from rulegen.sql import quoting

_NAME_PART = re.compile(r'(?:"((?:[^"]|"")+)"|`((?:[^`]|``)+)`|([^.]+))(?:\.|$)')


@dataclass(frozen=True, kw_only=True)
class Dialect:
    name: str
    title: str

    # Names and literals
    quote: str
    string: Callable[[str], str]
    number: Callable[[float], str] = quoting.number
    date: str = "DATE '{0}'"
    truths: tuple[str, str] = ("FALSE", "TRUE")
    name_key: Callable[[str], object] = str.lower  # two names with one key are one column
    bad_name: str = "^$"  # a regular expression
    bare_names: bool = True  # a name that starts with an underscore needs no quotes
    hidden_columns: tuple[str, ...] = ()  # names that resolve although the table has no such column

    # Reading a column of whatever type
    to_text: str
    to_double: str = "CAST({0} AS DOUBLE)"
    to_date: str = "CAST({0} AS DATE)"
    is_typed: str = ""  # the column is not text; empty where the engine cannot tell
    is_numeric: str = ""  # a quicker `is_typed`, for a column that holds numbers or text
    from_boolean: tuple[str, ...] = ()  # whether the column is of the boolean type, and then its value
    is_fraction: str  # the column is of a floating-point or decimal type
    is_finite: str
    is_finite_date: str = ""
    matches: str = ""  # a regular expression matches; empty where there are none
    fraction_text: str  # a double as text, with no `.0`
    fail: str = ""  # stops the query with message {0}, in place of a value of type {1}; empty where nothing can
    bits: tuple[str, ...] = ()  # false and true of a BIT column, as text

    # Comparing text
    trim: str = "trim({0})"
    is_padded: str = ""  # the cell may be blank or have outer spaces; asked first where trimming is slow
    unlowered: str = r"[^\x00-\x7f]"  # the letters that lower() cannot be trusted with
    translate: str = ""  # replaces many letters at once, where nested calls would be too deep
    exactly: str = "{0}"  # makes trailing spaces count
    long_list: str = "({0})"

    # Arithmetic
    days: str = "({0} - {1})"
    overflow_raises: bool = False

    # Statements
    decision: str = "_decided.{0}"  # the deciding rule, from the last step of a query
    element: str = ""  # item {1} of the list {0}, counting from 1; empty where a CASE is as quick
    defers: Literal["", "lowering", "reading"] = ""  # what is left to each test of an input that has few
    most_columns: float = math.inf  # in one SELECT
    most_steps: float = math.inf  # where each is a table in a join
    create_view: str = "CREATE OR REPLACE VIEW"
    shuffle: str  # sorts rows at random, from the seed {0}

    def identifier(self, *parts: str) -> str:
        """A name, or a path such as schema and table."""
        for part in parts:
            if re.search(self.bad_name, quoting.refuse_nul(part)):
                advice = "choose another name; `--columns INPUT=COLUMN` reads an input from another column"
                raise RulegenError(f"{self.title} cannot have the name `{name_text(part).strip('`')}`", help=advice)
        path = ".".join(self.quote + part.replace(self.quote, self.quote * 2) + self.quote for part in parts)
        # Only a string can hide `${` from Spark's substitution of variables.
        return f"IDENTIFIER({self.string(path)})" if self is SPARK and "${" in path else path

    def cell(self, column: str) -> str:
        """A column of the table `t`. Unqualified, an absent one might resolve to something else."""
        return re.sub('^["`]t["`]', "t", self.identifier("t", column))

    def own_name(self, stem: str) -> str:
        """A name for a value that the query computes."""
        return f"_{stem}" if stem.isascii() and self.bare_names else self.identifier(f"_{stem}")

    def table(self, name: str) -> str:
        return self.identifier(*name_parts(name))

    def literal(self, value: Constant) -> str:
        if isinstance(value, bool):
            return self.truths[value]
        if isinstance(value, str):
            return self.string(quoting.refuse_nul(value))
        if isinstance(value, datetime.date):
            return self.date.format(value.isoformat())
        return str(value) if isinstance(value, int) else self.number(value)

    def double(self, value: float) -> str:
        """A number that keeps its type with no column beside it."""
        return self.to_double.format(self.number(value))


def name_parts(name: str) -> list[str]:
    """Splits `schema.table` at its dots. A part that holds a dot is written in double quotes or backticks."""
    parts = _NAME_PART.findall(name)
    return [quoted.replace('""', '"') or ticked.replace("``", "`") or bare for quoted, ticked, bare in parts] or [name]


SQLITE = Dialect(
    name="sqlite",
    title="SQLite",
    quote="`",  # an unknown name in double quotes would be read as a string
    string=partial(quoting.joined_string, character="char"),
    number=quoting.sqlite_number,
    date="'{0}'",
    truths=("0", "1"),
    name_key=lambda name: name.encode().lower(),
    hidden_columns=("rowid", "oid", "_rowid_"),
    to_text="CAST({0} AS TEXT) COLLATE BINARY",
    to_double="CAST({0} AS REAL)",
    to_date="date(substr(trim({0}), 1, 10), '+0 days')",
    is_fraction="typeof({0}) = 'real'",
    is_finite="abs({0}) < 9e999",
    fraction_text="printf('%.15g', {0})",
    translate=(
        "(WITH RECURSIVE _s(i, v) AS (SELECT 1, {0} UNION ALL SELECT i + 1, replace(v, substr({1}, i, 1),"
        " substr({2}, i, 1)) FROM _s WHERE i <= length({1})) SELECT v FROM _s WHERE i > length({1}))"
    ),
    days="(julianday({0}) - julianday({1}))",
    decision="_decided.value",
    most_columns=2000,
    create_view="CREATE VIEW",
    shuffle="(row_number() OVER () + {0}) * 2654435761 % 4294967296",  # Knuth's multiplicative hash
)

DUCKDB = Dialect(
    name="duckdb",
    title="DuckDB",
    quote='"',
    string=partial(quoting.joined_string, character="chr"),
    name_key=lambda name: name.encode().lower(),
    hidden_columns=("rowid",),
    to_text='{0}::VARCHAR COLLATE "C"',
    to_double="{0}::DOUBLE",
    to_date="{0}::DATE",
    is_typed="typeof({0}) NOT SIMILAR TO '(VARCHAR|ENUM).*'",
    is_fraction="typeof({0}) SIMILAR TO '(DOUBLE|FLOAT|DECIMAL).*'",
    is_finite="isfinite({0})",
    is_finite_date="isfinite({0})",
    matches="regexp_matches({0}::VARCHAR, {1})",
    fraction_text="printf('%.15g', {0})",
    fail="error({0})",
    from_boolean=("typeof({0}) = 'BOOLEAN'", "{0}::BOOLEAN"),
    trim="trim({0}, ' ')",
    is_padded="""{0}::VARCHAR COLLATE "C" < '!' OR {0}::VARCHAR LIKE '% '""",  # the space sorts just before `!`
    unlowered="",
    long_list="[{0}]",  # a long list in parentheses would become a join
    decision="{0}",
    element="[{0}][{1}]",
    defers="lowering",
    shuffle="hash(row_number() OVER () + {0} * 4294967296)",
)

POSTGRES = Dialect(
    name="postgres",
    title="PostgreSQL",
    quote='"',
    string=quoting.postgres_string,
    name_key=lambda name: name.encode()[:63],
    hidden_columns=("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"),
    to_text='{0}::text COLLATE "C"',
    to_double="{0}::float8",
    to_date="{0}::date",
    is_typed="pg_typeof({0}) NOT IN ('text', 'varchar', 'bpchar')",
    is_numeric="CASE WHEN true THEN '01' ELSE {0} END::text = '1'",  # settled while planning, as pg_typeof is not
    from_boolean=("pg_typeof({0}) = 'boolean'::regtype", "{0}::text = 'true'"),
    is_fraction="pg_typeof({0}) IN ('float8', 'float4', 'numeric')",
    is_finite="abs({0}) < 'Infinity'",  # NaN sorts above infinity
    is_finite_date="isfinite({0})",
    matches="{0}::text ~ {1}",
    fraction_text="{0}::text",
    fail="({0})::{1}",
    translate="translate({0}, {1}, {2})",
    overflow_raises=True,
    defers="reading",
    most_columns=1664,
    shuffle="hashint8extended(row_number() OVER (), {0})",
)

MYSQL = Dialect(
    name="mysql",
    title="MySQL",
    quote="`",
    string=quoting.mysql_string,
    bad_name=r"(?s)^$|^.{65}|\s\Z|[^\x00-\uffff]",
    bare_names=False,  # _latin1 introduces a string
    hidden_columns=("_rowid",),
    to_text="CONVERT({0} USING utf8mb4) COLLATE utf8mb4_bin",
    to_date="CAST(left(trim({0}), 10) AS DATE) + INTERVAL 0 DAY",  # the sum is NULL for 0000-00-00
    is_fraction="charset({0}) = 'binary' AND instr({0}, '.') > 0",
    is_finite="abs({0}) < 1.7976931348623157e308",  # what a cast makes of an infinity
    matches="CONVERT({0} USING utf8mb4) REGEXP {1}",
    fraction_text="CONVERT({0} USING utf8mb4)",
    bits=("X'00'", "X'01'"),
    exactly="CAST({0} AS BINARY)",
    days="datediff({0}, {1})",
    overflow_raises=True,
    most_steps=60,
    shuffle="rand({0})",
)

SPARK = Dialect(
    name="spark",
    title="Spark",
    quote="`",
    string=quoting.spark_string,
    to_text="CAST({0} AS STRING)",
    is_typed="typeof({0}) NOT LIKE 'string%'",
    from_boolean=("typeof({0}) = 'boolean'", "CAST({0} AS BOOLEAN)"),
    is_fraction="typeof({0}) RLIKE '^(double|float|decimal)'",
    is_finite="abs({0}) < double('inf')",  # NaN sorts above infinity
    matches="{0} RLIKE {1}",
    fraction_text="regexp_replace(string(TRY_CAST({0} AS DECIMAL(38, 15))), '[.]?0*$', '')",
    fail="raise_error({0})",
    unlowered="[İΣ]",  # Java lowers these two by their context
    days="datediff({0}, {1})",
    decision="{0}",
    shuffle="rand({0})",
)

DIALECTS = {dialect.name: dialect for dialect in (SQLITE, DUCKDB, POSTGRES, MYSQL, SPARK)}
OTHER_NAMES = {"postgresql": "postgres", "mariadb": "mysql"}
