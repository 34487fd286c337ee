import runpy
import signal
import socket
import sqlite3
import threading

import pandas as pd
import pyarrow as pa
import pytest

import rulegen
from rulegen.sql.connections import connect
from rulegen.sql.options import DatabaseOptions
from rulegen.workflows.in_database import fetched
from tests.conftest import ROOT
from tests.embedding.engines import url_of

CLASSES = """format 1 input x: number target y: category {"cafe", "b"} cost "b" as "cafe": 5
rule high: if x > 5 then "cafe" ["cafe": 3, "b": 1]  rule none: if x > 9 then "b" ["b": 0]  default "b" ["b": 4]"""
WHOLES = "format 1 input x: number target y: category {0, 1} rule high: if x > 5 then 1 default 0"
NUMBERS = "format 1 input x: number target y: number rule high: if x > 5 then 10.5 default 2"
X, WEIGHTS = [1.0, 7.0, 8.0, None, 9.0, 3.0, 6.0], [1.0, 2.5, 1.0, 3.0, 0.0, 1.0, 1.0]


def flat(value):
    if isinstance(value, dict | list):
        return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in flat(item)]
    return [value]


@pytest.fixture
def shop(tmp_path, penguins):
    connection = sqlite3.connect(tmp_path / "shop.db")
    pd.read_csv(penguins).to_sql("penguins", connection, index=False)
    connection.close()
    return tmp_path / "shop.db"


@pytest.mark.parametrize(
    ("text", "y", "weights"),
    [
        (CLASSES, ["b", "CAFE ", "café", "cafe", "b", None, ""], None),
        (CLASSES, ["b", "cafe", "b", "cafe", "b", None, "cafe"], "w"),
        (WHOLES, [0.0, 1.0, 0.0, 1.0, 1.0, None, 1.0], None),
        (
            WHOLES.replace("{0, 1}", "").replace("then 1 default 0", "then true default false"),
            [True, False, True, None, True, False, True],
            None,
        ),
        (NUMBERS, [1.5, 11.0, 9.0, None, 3.0, 2.0, 30.0], "w"),
    ],
)
def test_evaluating_inside_the_database_gives_the_same_figures(database, text, y, weights):
    model, rows = rulegen.parse(text), pa.table({"x": X, "y": y, "w": WEIGHTS})
    with database.temporary("t", rows):
        inside = model.evaluate(database.connection, table="t", weights=weights)
    outside = model.evaluate(rows, weights=weights)
    assert flat(inside.to_dict() | {"notes": 0}) == pytest.approx(flat(outside.to_dict() | {"notes": 0}))
    assert inside.recounted() == outside.recounted()
    assert "left out" in inside.notes[0]


def test_only_counts_come_back_from_one_query(shop):
    model = rulegen.parse(
        "format 1 input body_mass_g: number target species: category "
        'rule r: if body_mass_g > 4800 then "Gentoo" default "Adelie"'
    )
    connection, statements = sqlite3.connect(shop), []
    connection.set_trace_callback(statements.append)
    assert model.evaluate(connection, query="SELECT * FROM penguins;").n_rows == 344
    (query,) = statements
    assert len(connection.execute(query).fetchall()) <= 6
    connection.close()


def test_a_sample_is_drawn_in_the_database_and_follows_the_seed(database):
    with database.temporary("t", pa.table({"x": range(2000)})):
        draws = [
            pa.table(fetched(database.connection, DatabaseOptions(table="t", sample=200), seed))["x"].to_pylist()
            for seed in (1, 1, 2)
        ]
    assert draws[0] == draws[1]
    assert len(set(draws[0])) == 200
    assert len(set(draws[0]) & set(draws[2])) < 100
    assert 800 < sum(draws[0]) / 200 < 1200


def test_learning_from_a_database_gives_the_rules_of_the_file(database, penguins):
    frame = pd.read_csv(penguins)
    columns = {name: [None if pd.isna(cell) else cell for cell in frame[name].tolist()] for name in frame}
    with database.temporary("t", pa.table(columns)):
        learned = rulegen.learn(database.connection, table="t", target="species")
    assert learned == rulegen.learn(frame, target="species")


def test_the_commands_take_a_url_or_a_file(cli, shop, penguins):
    assert (
        cli(
            "learn", "sqlite:///shop.db", "--table", "penguins", "--sample", 300, "--target", "species", "-o", "p.rules"
        ).code
        == 0
    )
    assert cli("evaluate", "p.rules", shop, "--table", "penguins").out == cli("evaluate", "p.rules", penguins).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["shop.db"], "either `--table` or `--query`"),
        (["shop.db", "--table", "nope"], "no such table"),
        (["shop.db", "--query", "DELETE FROM penguins"], "syntax error"),
        (["shop.db", "--query", "SELECT 1 AS x, 1 AS y, -1 AS w", "--weights", "w"], "missing or negative"),
        (["shop.db", "--query", "SELECT 1 AS x, NULL AS y"], "no row has a value"),
        (["shop.db", "--table", "penguins", "--decimal", "comma"], "applies to files"),
        (["sqlite:///typo.db", "--table", "t"], "no database file typo.db"),
        (["oracle://scott:tiger@host/db", "--table", "t"], "not a database that rulegen can connect to"),
        (["rows.csv", "--table", "t"], "applies only to a database"),
    ],
)
def test_bad_input_gets_a_message(cli, shop, tmp_path, arguments, message):
    (tmp_path / "m.rules").write_text(WHOLES)
    run = cli("evaluate", "m.rules", *arguments)
    assert run.code == 2
    assert message in run.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.rules", "shop.db"]


@pytest.mark.parametrize("name", ["postgres", "mysql"])
def test_no_message_shows_a_password(cli, engine, tmp_path, name):
    engine(name)
    (tmp_path / "m.rules").write_text(WHOLES)
    server = url_of(name).rpartition("@")[2]
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        addresses = [
            f"me:hunter2@{server}",
            f"me:hunter2%zz@{server}",
            f"me:hunter2@127.0.0.1:{deaf.getsockname()[1]}/x",
        ]
        for url in (f"{name}://{address}" for address in addresses):
            for arguments in (
                ["evaluate", "m.rules", url, "--table", "t"],
                ["verify", "m.rules", "--url", url],
                ["predict", "m.rules", url],
            ):
                run = cli(*arguments)
                assert run.code == 2
                assert "hunter2" not in run.out + run.err


def test_the_spark_job_runs_on_partitioned_parquet(engine, tmp_path, penguins, capsys):
    spark, frame = engine("spark").connection, pd.read_csv(penguins)
    frame.to_parquet(tmp_path / "in", partition_cols=["island"])
    job = runpy.run_path(ROOT / "examples" / "spark_job.py")
    job["run"](spark, str(tmp_path / "in"), "species", str(tmp_path / "out"))
    scored = pd.read_parquet(tmp_path / "out")
    assert len(scored) == len(frame)
    assert (scored["prediction"] == scored["species"]).mean() > 0.9
    assert "344" in capsys.readouterr().out


@pytest.mark.parametrize("url", ["sqlite://", "duckdb://"])
def test_ctrl_c_in_a_query_is_an_interrupt_and_not_a_failure_of_the_code(url, request):
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, usual))
    numbers = f"WITH s(i) AS (VALUES {', '.join(f'({i})' for i in range(500))})"
    with connect(url) as database, pytest.raises(KeyboardInterrupt):
        (ctrl_c := threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])).start()
        database.fetch(f"{numbers} SELECT max(a.i + b.i + c.i) FROM s AS a, s AS b, s AS c")
        ctrl_c.join()
