"""Opens each engine for the tests and the benchmarks."""

import contextlib
import importlib.util
import os
import shutil

from rulegen.sql.connections import EMBEDDED, connect
from rulegen.sql.dialects import DIALECTS

SQL_TARGETS = tuple(DIALECTS)
_PACKAGES = {"duckdb": "duckdb", "postgres": "psycopg", "mysql": "pymysql", "spark": "pyspark"}


def url_of(target):
    return EMBEDDED.get(target) or os.environ.get(f"RULEGEN_TEST_{target.upper()}")


def why_absent(target):
    if target in _PACKAGES and not importlib.util.find_spec(_PACKAGES[target]):
        return f"{_PACKAGES[target]} is not installed (the extra `{target}`)"
    if target == "spark" and not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        return "Spark needs a Java runtime"
    if target != "python" and not url_of(target):
        return f"RULEGEN_TEST_{target.upper()} names no server (`source .ci/servers` starts one)"
    return None


@contextlib.contextmanager
def opened(target):
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    with connect(url_of(target)) as database:
        if target == "spark":
            database.connection.conf.set("spark.sql.shuffle.partitions", "2")
        yield database
