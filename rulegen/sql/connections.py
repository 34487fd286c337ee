"""From a URL, a database file or an open connection to a Database. No message shows a URL or its password."""

import contextlib
import importlib
import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from rulegen.errors import RulegenError
from rulegen.sql import databases
from rulegen.sql.databases import Database
from rulegen.sql.dialects import DIALECTS, OTHER_NAMES
from rulegen.sql.options import SUFFIXES, URL, driver_of

# The engines that need no server.
EMBEDDED = {"sqlite": "sqlite://", "duckdb": "duckdb://", "spark": "spark://local"}

_CONNECT_SECONDS = 15
_SQLITE_STEPS = 1_000_000
_MYSQL_PARAMETERS = ("unix_socket", "ssl_ca", "ssl_cert", "ssl_key", "ssl_verify_cert", "ssl_verify_identity")


@contextlib.contextmanager
def connect(source: Any) -> Iterator[Database]:
    """A connection that the caller opened is left open."""
    name = dialect_of(source)
    engine = _ENGINES[name]
    if not isinstance(source, str | os.PathLike):
        yield engine.kind(DIALECTS[name], source.sparkSession if is_spark_frame(source) else source)
        return
    address = found[2] if (found := URL.match(os.fspath(source))) else f"/{os.fspath(source)}"
    database = engine.kind(DIALECTS[name], None, _passwords(address))
    with database.reporting("cannot connect to {0}"):
        database.connection = engine.open(address)
    # A Spark session is shared by the whole process.
    with contextlib.nullcontext() if name == "spark" else contextlib.closing(database.connection):
        yield database


def dialect_of(source: Any) -> str:
    if not isinstance(source, str | os.PathLike):
        name = driver_of(source)
    elif found := URL.match(os.fspath(source)):
        name = OTHER_NAMES.get(found[1].lower(), found[1].lower())
    else:
        name = SUFFIXES.get(Path(source).suffix.lower())
    if name not in _ENGINES:
        advice = "a URL starts with sqlite:///, duckdb:///, postgresql://, mysql:// or spark://"
        raise RulegenError("this is not a database that rulegen can connect to", help=advice)
    return name


def is_spark_frame(source: Any) -> bool:
    return hasattr(type(source), "sparkSession")


def _driver(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        advice = f"install it with: pip install 'rulegen[{extra}]'"
        raise RulegenError(f"{DIALECTS[extra].title} needs the package {module.split('.')[0]}", help=advice) from None


def _passwords(address: str) -> tuple[str, ...]:
    """As written and decoded, and in the pieces that a driver would cut an unescaped one into."""
    written = re.findall(r"^[^:/]*:(.*)@|[?&]\w*password=([^&]*)", address, re.DOTALL)
    whole = [spelling for pair in written for text in pair for spelling in (text, unquote(text))]
    return (*whole, *(piece for text in whole for piece in re.split("[@/?#:&=%]", text) if len(piece) > 2))


def _file(address: str) -> Path | None:
    """None for a database in memory. As elsewhere, three slashes start a relative path and four an absolute one."""
    if address in ("", "/", "/:memory:"):
        return None
    if not (path := Path(address.removeprefix("/"))).is_file():
        advice = "three slashes start a relative path and four an absolute one, as in sqlite:////srv/shop.db"
        raise RulegenError(f"there is no database file {path.name if '@' in address else path}", help=advice)
    return path


def _sqlite(address: str) -> Any:
    path = _file(address)
    connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro" if path else ":memory:", uri=True)
    connection.set_progress_handler(lambda: None, _SQLITE_STEPS)  # Ctrl-C is noticed only while Python runs
    return connection


def _duckdb(address: str) -> Any:
    duckdb, path = _driver("duckdb", "duckdb"), _file(address)
    connection = duckdb.connect(path, read_only=True) if path else duckdb.connect()
    connection.execute("SET enable_progress_bar = false")  # it is drawn on standard output
    return connection


def _postgres(address: str) -> Any:
    timeout = {} if "connect_timeout=" in address else {"connect_timeout": _CONNECT_SECONDS}
    connection = _driver("psycopg", "postgres").connect(f"postgresql://{address}", autocommit=True, **timeout)
    connection.execute("SET jit = off")  # compiling a long CASE takes far longer than running it
    return connection


def _mysql(address: str) -> Any:
    url = urlsplit(f"//{address}")
    parameters = dict(parse_qsl(url.query))
    if not parameters.keys() <= set(_MYSQL_PARAMETERS):
        raise RulegenError("the URL has an unknown parameter", help=f"choose from {', '.join(_MYSQL_PARAMETERS)}")
    return _driver("pymysql", "mysql").connect(
        host=url.hostname,
        port=url.port or 0,
        user=unquote(url.username or "") or None,
        password=unquote(url.password or "").encode() or os.environ.get("MYSQL_PWD", "").encode(),
        database=unquote(url.path.lstrip("/")) or None,
        charset="utf8mb4",
        autocommit=True,
        connect_timeout=_CONNECT_SECONDS,
        **parameters,
    )


def _spark(address: str) -> Any:
    sessions = _driver("pyspark.sql", "spark").SparkSession
    if session := sessions.getActiveSession():
        return session
    builder = sessions.builder.appName("rulegen").config("spark.log.level", "OFF")
    builder = builder.config("spark.ui.enabled", "false").config("spark.ui.showConsoleProgress", "false")
    if address in ("", "local"):
        return builder.master("local[*]").config("spark.driver.host", "127.0.0.1").getOrCreate()
    return builder.master(f"spark://{address}").getOrCreate()


class _Engine(NamedTuple):
    kind: type[Database]
    open: Callable[[str], Any]


_ENGINES = {
    "sqlite": _Engine(databases.SQLite, _sqlite),
    "duckdb": _Engine(databases.DuckDB, _duckdb),
    "postgres": _Engine(databases.Postgres, _postgres),
    "mysql": _Engine(databases.MySQL, _mysql),
    "spark": _Engine(databases.Spark, _spark),
}
