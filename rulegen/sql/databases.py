"""Runs SQL on each engine. Only temporary tables are ever written."""

from __future__ import annotations

import contextlib
import io
import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from rulegen.errors import RulegenError
from rulegen.sql.dialects import Dialect

if TYPE_CHECKING:
    import pyarrow as pa

Columns = dict[str, list[Any]]

_LONGEST_CAUSE = 400
_INTERRUPTED = ("interrupted", "Query interrupted")  # what SQLite and DuckDB make of Ctrl-C
_FETCH_ROWS = 50_000
_TYPES = {"double": "DOUBLE PRECISION", "int64": "BIGINT", "string": "TEXT", "bool": "BOOLEAN", "date32[day]": "DATE"}


class QueryError(RulegenError):
    """The engine refused a statement, or stopped it."""


@dataclass
class Database:
    """A connection that follows Python's database API. `passwords` are kept out of every message."""

    dialect: Dialect
    connection: Any
    passwords: tuple[str, ...] = ()

    drop: ClassVar[str]  # drops the temporary table {0}, and could never drop another

    def fetch(self, sql: str) -> Columns:
        columns: Columns = {}
        with self.reporting(), self._cursor() as cursor:
            cursor.execute(sql)
            for name, *_ in cursor.description:
                if name in columns:
                    raise QueryError(f"the query gives two columns named `{name}`", help="rename one with AS")
                columns[name] = []
            while rows := cursor.fetchmany(_FETCH_ROWS):
                for cells, more in zip(columns.values(), zip(*rows, strict=True), strict=True):
                    cells += more
        return columns

    def read(self, sql: str) -> Columns | pa.Table:
        """Many rows, in the form that the driver gives most quickly."""
        return self.fetch(sql)

    def run(self, sql: str) -> None:
        with self.reporting(), self._cursor() as cursor:
            cursor.execute(sql)

    @contextlib.contextmanager
    def temporary(self, name: str, rows: pa.Table) -> Iterator[str]:
        """Holds rows in a table that only this connection sees, and gives the SQL for it."""
        table = self.dialect.identifier(name)
        columns = ", ".join(f"{self.dialect.identifier(field.name)} {self._type(field)}" for field in rows.schema)
        self.run(f"CREATE TEMPORARY TABLE {table} ({columns})")
        try:
            with self.reporting(), self._cursor() as cursor:
                self._insert(cursor, table, rows)
            yield table
        finally:
            self.run(self.drop.format(table))

    @contextlib.contextmanager
    def reporting(self, failure: str = "{0} could not run the query") -> Iterator[None]:
        """Turns whatever a driver raises into a message."""
        try:
            yield
        except (RulegenError, MemoryError):
            raise
        except Exception as error:
            if str(error) in _INTERRUPTED:
                raise KeyboardInterrupt from None
            cause = str(error.args[-1] if self.dialect.name == "mysql" and error.args else error)
            for password in filter(None, self.passwords):
                cause = cause.replace(password, "***")
            cause = re.split(r"\n+(?:LINE \d|JVM stacktrace|== SQL)|;\n|\n\tat ", cause)[0].strip()
            raise QueryError(f"{failure.format(self.dialect.title)}: {cause[:_LONGEST_CAUSE]}") from None

    def _cursor(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.closing(self.connection.cursor())

    def _type(self, field: pa.Field) -> str:
        return _TYPES[str(field.type)]

    def _insert(self, cursor: Any, table: str, rows: pa.Table) -> None:
        """Each driver has its own quick way."""
        raise NotImplementedError


class SQLite(Database):
    drop = "DROP TABLE temp.{0}"

    @contextlib.contextmanager
    def _cursor(self) -> Iterator[Any]:
        was_idle = not self.connection.in_transaction
        with super()._cursor() as cursor:
            cursor.row_factory = None
            yield cursor
        if was_idle:
            self.connection.commit()

    def _insert(self, cursor: Any, table: str, rows: pa.Table) -> None:
        import pyarrow as pa

        as_stored = pa.schema(f.with_type(pa.string()) if pa.types.is_date(f.type) else f for f in rows.schema)
        marks = ", ".join("?" * rows.num_columns)
        cursor.executemany(f"INSERT INTO {table} VALUES ({marks})", _tuples(rows.cast(as_stored)))


class DuckDB(Database):
    drop = "DROP TABLE temp.main.{0}"

    def read(self, sql: str) -> pa.Table:
        import pyarrow as pa

        with self.reporting():
            return pa.table(self.connection.sql(sql))

    def _cursor(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext(self.connection)  # a cursor would be another connection, blind to our tables

    def _insert(self, cursor: Any, table: str, rows: pa.Table) -> None:
        view = f"rulegen_{os.urandom(6).hex()}"
        cursor.register(view, rows.rename_columns([f"c{i}" for i in range(rows.num_columns)]))
        try:
            cursor.execute(f"INSERT INTO {table} SELECT * FROM {view}")
        finally:
            cursor.unregister(view)


class Postgres(Database):
    drop = "DROP TABLE pg_temp.{0}"

    @contextlib.contextmanager
    def _cursor(self) -> Iterator[Any]:
        from psycopg.rows import tuple_row

        # Rolling back to a savepoint leaves a caller's own transaction usable after a failure.
        with self.connection.transaction(), self.connection.cursor(row_factory=tuple_row) as cursor:
            yield cursor

    def _insert(self, cursor: Any, table: str, rows: pa.Table) -> None:
        from pyarrow import csv

        text = io.BytesIO()
        csv.write_csv(rows, text, csv.WriteOptions(include_header=False))
        with cursor.copy(f"COPY {table} FROM STDIN (FORMAT csv, ENCODING 'UTF8')") as copy:
            copy.write(text.getvalue())


class MySQL(Database):
    drop = "DROP TEMPORARY TABLE {0}"

    def _cursor(self) -> contextlib.AbstractContextManager[Any]:
        from pymysql.cursors import Cursor

        return contextlib.closing(self.connection.cursor(Cursor))

    def _type(self, field: pa.Field) -> str:
        return super()._type(field).replace("TEXT", "LONGTEXT CHARACTER SET utf8mb4")

    def _insert(self, cursor: Any, table: str, rows: pa.Table) -> None:
        # MySQL has neither NaN nor infinities.
        cells = [[None if isinstance(c, float) and not math.isfinite(c) else c for c in row] for row in _tuples(rows)]
        marks = ", ".join(["%s"] * rows.num_columns)
        cursor.executemany(f"INSERT INTO {table.replace('%', '%%')} VALUES ({marks})", cells)


class Spark(Database):
    """`connection` is a SparkSession."""

    def fetch(self, sql: str) -> Columns:
        columns: Columns = self.read(sql).to_pydict()
        return columns

    def read(self, sql: str) -> pa.Table:
        with self.reporting():
            return self.connection.sql(sql).toArrow()

    def run(self, sql: str) -> None:
        with self.reporting():
            self.connection.sql(sql)

    @contextlib.contextmanager
    def temporary(self, name: str, rows: Any) -> Iterator[str]:
        """`rows` may also be a Spark frame."""
        table = "`" + name.replace("`", "``") + "`"
        with self.reporting():
            (rows if hasattr(rows, "sparkSession") else self.connection.createDataFrame(rows)).createTempView(table)
        try:
            yield self.dialect.identifier(name)
        finally:
            self.connection.catalog.dropTempView(name)


def _tuples(rows: pa.Table) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in rows.columns), strict=True)
