import json
import math
import subprocess
import sys

import jinja2
import pytest

import rulegen
from rulegen import RulegenError
from rulegen.sql.databases import QueryError
from rulegen.sql.dialects import name_parts
from tests.embedding.differential import compare_rows
from tests.embedding.engines import SQL_TARGETS
from tests.embedding.helpers import CHURN, one_test, scored

COUNTED = 'format 1 input x: number target y: category rule big: if x > 1 then "a" ["a": 8] default "b" ["b": 8]'
HOSTILE = [
    "'); DROP TABLE t; --",
    "\\",
    "a\\",
    "\\'",
    "*/ /*!",
    "${env:HOME}",
    "{{ 7 * 7 }}",
    "{% x",
    "a\r\nb",
    "%s :p ?",
    '"""',
    "`",
    "\u2028",
]


def named(name):
    return rulegen.parse(f"format 1 input `{name}`: number target y: category rule r: if `{name}` > 1 then 1 default 0")


def test_the_select_adds_exactly_two_columns(database):
    result = scored(database, rulegen.parse(COUNTED), {"x": [2.0, None]})
    assert list(result) == ["n", "x", "prediction", "rule"]
    assert (result["prediction"], result["rule"], result["x"]) == (["a", "b"], ["big", "default"], [2.0, None])


def test_columns_outputs_and_probabilities_can_be_named(database):
    model = rulegen.parse(COUNTED)
    options = {"columns": {"x": "the size"}, "prediction_name": "label", "rule_name": "why", "probabilities": True}
    result = scored(database, model, {"the size": [2.0, 0.0]}, **options)
    assert list(result) == ["n", "the size", "label", "why", "p_a", "p_b"]
    assert result["p_a"] == model.predict_proba({"x": [2.0, 0.0]})["a"].tolist() == [0.9, 0.1]


def test_an_output_makes_way_for_an_input_of_its_name(database):
    result = scored(database, named("Rule"), {"Rule": [2.0]})
    assert result == {"n": [0], "Rule": [2.0], "prediction": [1], "rule_": ["r"]}


@pytest.mark.parametrize("name", ["x", "t", "user", "current_date", "rowid", "oid", "xmin", "value"])
def test_an_absent_column_is_an_error(database, name):
    with pytest.raises(QueryError):
        scored(database, named(name), {"other": [2.0]})


def test_a_column_may_have_the_name_of_a_hidden_one(database):
    assert scored(database, named("rowid"), {"rowid": [2.0, 0.0]})["prediction"] == [1, 0]


def test_no_name_value_or_comment_becomes_code(target):
    lines = []
    for text in HOSTILE:
        name, value = text.replace("`", "``").replace("\r\n", " ").replace("\u2028", "_"), json.dumps(text)
        lines.append(f"# {name}\nrule `{name}`: # {name}\n if `{HOSTILE[0]}` = {value} then {value}\n")
    head = f"format 1 # \\\ninput `{HOSTILE[0]}`: exact category target `{HOSTILE[5]}`: category"
    text = f'{head} {"".join(lines)} default "-"'
    rows = [{HOSTILE[0]: text} for text in HOSTILE]
    for form in ["select"] if target["to"] == "python" else ["select", "expression"]:
        result = compare_rows(rulegen.parse(text).program, target["to"], target["url"], rows, form)
        assert result.ok, str(result)
        assert not result.unreached


@pytest.mark.parametrize("threshold", [838.203913, 0.1 + 0.2, 1e-6, 2**53, 1.7e308, 123456.78901234567])
def test_the_printed_threshold_is_the_one_that_runs(database, threshold):
    cells = [math.nextafter(threshold, 0), float(threshold), math.nextafter(threshold, math.inf)]
    assert scored(database, one_test("number", f"x <= {threshold!r}"), {"x": cells})["prediction"] == [1, 1, 0]


def test_arithmetic_is_in_doubles(database):
    model = one_test("number", "x * (7 / 2) = 7 and x + (0.1 + 0.2) - 2 != 0.3 and 1 / (x - 2) is missing")
    assert scored(database, model, {"x": [2, 3]})["prediction"] == [1, 0]


def test_overflow_is_missing_or_else_stops_the_query(database):
    model = one_test("number", "1 / (x * x) < 1")
    if database.dialect.overflow_raises:
        with pytest.raises(QueryError, match="out of range"):
            scored(database, model, {"x": [1e200]})
    else:
        assert scored(database, model, {"x": [1e200, 2.0]})["prediction"] == [-1, 1]


def test_a_chain_of_over_a_thousand_tests_runs(engine):
    model = one_test("number", " or ".join(f"x = {i}" for i in range(1200)))
    assert scored(engine("sqlite"), model, {"x": [1199.0, 1200.0]})["prediction"] == [1, 0]


def test_a_file_without_rules_is_a_constant(database):
    result = scored(database, rulegen.parse("format 1 target y: number default 2.5"), {"x": [1.0]})
    assert (result["prediction"], result["rule"]) == ([2.5], ["default"])
    assert type(result["prediction"][0]) is float


@pytest.mark.parametrize(
    ("name", "schema"), [("sqlite", "main"), ("duckdb", "main"), ("postgres", "public"), ("mysql", "rulegen")]
)
def test_a_view_over_a_table_in_a_schema(engine, name, schema):
    database, model = engine(name), rulegen.parse(CHURN)
    columns = model.rules.inputs
    table = database.dialect.identifier(schema, "view test")
    database.run(f"CREATE TABLE {table} ({', '.join(f'{database.dialect.identifier(c.name)} TEXT' for c in columns)})")
    try:
        database.run(f"INSERT INTO {table} VALUES ('3', 'ONE YEAR', '70', '2024-05-01', 'no', '2')")
        database.run(model.emit(name, table=f"{schema}.view test", form="view"))
        view = database.dialect.identifier(schema, "view test_predictions")
        assert database.fetch(f"SELECT prediction, rule FROM {view}") == {"prediction": ["yes"], "rule": ["r1"]}
        database.run(f"DROP VIEW {view}")
    finally:
        database.run(f"DROP TABLE {table}")


def test_a_dbt_model_renders_to_the_select():
    model = one_test("category", 'x in {"{{ 7 * 7 }}", "{{{% a", "{# b"}')
    for table, call in ("orders", "ref"), ("shop.orders", "source"):
        template = jinja2.Template(model.emit("postgres", form="dbt", table=table), keep_trailing_newline=True)
        rendered = template.render({call: lambda *parts: ".".join(f'"{part}"' for part in parts)})
        assert rendered == model.emit("postgres", table=table)


def test_a_table_name_splits_at_dots_outside_quotes():
    assert name_parts("a.b c") == ["a", "b c"]
    assert name_parts('db."a.b"') == ["db", "a.b"]
    assert name_parts("parquet.`/data/x.y`") == ["parquet", "/data/x.y"]


@pytest.mark.parametrize("to", SQL_TARGETS)
def test_the_sql_reads_like_the_rule_file(to):
    sql = rulegen.parse(CHURN).emit(to).replace("`", "")
    assert "-- Agreed with sales: these accounts are never flagged." in sql
    assert "WHEN _vip\n" in sql
    assert "OR _lifetime_value >= 5000\n" in sql
    assert "AND (_monthly_charges > 69 OR _monthly_charges IS NULL)\n" in sql
    assert ("THEN 2  -- r1 predicts yes\n" if to == "duckdb" else "THEN 'r1'  -- predicts yes\n") in sql


def with_lets(lets):
    lets = list(lets)
    rules = " ".join(f"rule r{i}: if v{i} > 1 then 1" for i in range(len(lets)))
    return rulegen.parse(f"format 1 input x: number target y: number let {' let '.join(lets)} {rules} default 0")


@pytest.mark.parametrize(
    ("model", "to", "options", "message"),
    [
        (one_test("category", 'x = "a\\u0000"'), "postgres", {}, "NUL"),
        (named("x" * 65), "mysql", {}, "cannot have the name"),
        (named("😀"), "mysql", {}, "cannot have the name"),
        (
            rulegen.parse(
                "format 1 input a: number input A: number target y: number rule r: if A > 1 then 1 default 0"
            ),
            "duckdb",
            {},
            "same column",
        ),
        (named("x"), "sqlite", {"probabilities": True}, "evaluate --update"),
        (named("x"), "sqlite", {"columns": "z=b"}, "INPUT=COLUMN"),
        (named("x"), "sqlite", {"form": "expression", "rule_name": "r"}, "one unnamed value"),
        (named("x"), "python", {"form": "view"}, "applies to SQL"),
        (named("x"), "sqllite", {}, "did you mean `sqlite`"),
        (named("x"), None, {}, "name a target"),
        (one_test("number", "1 / (" * 40 + "x" + ")" * 40 + " > 1"), "duckdb", {}, "too long"),
        (with_lets(f"v{i} = x + {i}" for i in range(1700)), "postgres", {}, "allows 1,664"),
        (with_lets(["v0 = x", *(f"v{i + 1} = v{i}" for i in range(70))]), "mysql", {}, "build on one another"),
    ],
)
def test_what_cannot_be_said_faithfully_is_refused(model, to, options, message):
    with pytest.raises(RulegenError, match=message):
        model.emit(to, **options)


def test_the_command_writes_what_the_library_gives(cli, tmp_path):
    (tmp_path / "churn.rules").write_text(CHURN)
    assert cli("emit", "churn.rules", "--to", "postgresql", "--table", "t", "-o", "churn.sql").code == 0
    assert (tmp_path / "churn.sql").read_text() == rulegen.parse(CHURN).emit("postgres", table="t")
    assert "overwrite" in cli("emit", "churn.rules", "--to", "python", "-o", "churn.rules").err


def test_emitting_imports_no_data_library():
    code = f"import sys, rulegen; m = rulegen.parse({CHURN!r}); m.emit('python'); m.emit('spark'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "pandas", "pyarrow", "numba"} & set(loaded)
