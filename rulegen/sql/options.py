"""How a user names rows in a database."""

import os
import re
from dataclasses import dataclass
from typing import Any

from rulegen.errors import RulegenError
from rulegen.options import Group, option

SUFFIXES = {".db": "sqlite", ".sqlite": "sqlite", ".sqlite3": "sqlite", ".duckdb": "duckdb"}
DRIVERS = {"sqlite3": "sqlite", "duckdb": "duckdb", "psycopg": "postgres", "pymysql": "mysql", "pyspark": "spark"}
URL = re.compile(r"([A-Za-z][\w.-]+)(?:[+]\w+)?://(.*)", re.DOTALL)


@dataclass(frozen=True)
class DatabaseOptions(Group):
    """Rows in a database, where DATA is its URL."""

    table: str | None = option(None, "The table or view that holds the rows.", metavar="[SCHEMA.]NAME")
    query: str | None = option(None, "A SELECT that gives the rows.", metavar="SQL")
    sample: int | None = option(None, "Have the database draw this many rows at random.", low=1, metavar="ROWS")

    def apply_to(self, source: Any) -> bool:
        """Whether the source is a database: a URL, a database file, an open connection or a Spark frame."""
        if isinstance(source, str | os.PathLike):
            name = os.fspath(source)
            is_database = bool(URL.match(name)) or name.lower().endswith(tuple(SUFFIXES))
        else:
            is_database = driver_of(source) is not None
        if not is_database and (given := self.given()):
            advice = "give a URL as DATA, such as sqlite:///shop.db or postgresql://user@host/shop"
            raise RulegenError(f"`--{given[0]}` applies only to a database", help=advice)
        return is_database


def driver_of(source: Any) -> str | None:
    """The dialect of an open connection or a Spark object, told without importing any driver."""
    for base in type(source).__mro__:
        package = base.__module__.partition(".")[0].lstrip("_")
        if package in DRIVERS and base.__name__.endswith(("Connection", "SparkSession", "DataFrame")):
            return DRIVERS[package]
    return None
