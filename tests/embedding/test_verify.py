import json
import sqlite3

import pytest

import rulegen
from tests.embedding.helpers import CHURN

DATA = "tenure;contract;monthly charges;signup;vip;region\n5;ONE YEAR;70,5;2024-02-01;no;2\n9;Two year;1,5;;;x\n"


@pytest.fixture
def churn(tmp_path):
    (tmp_path / "churn.rules").write_text(CHURN)
    (tmp_path / "rows.csv").write_text(DATA)
    return rulegen.parse(CHURN)


def verified(model, tmp_path, code, **options):
    (tmp_path / "deployed").write_text(code, encoding="utf-8")
    return model.verify(deployed=tmp_path / "deployed", **options)


def planted(text, old, new):
    assert old in text
    return text.replace(old, new)


def test_emitted_code_passes_and_every_rule_is_reached(churn, tmp_path, target):
    result = churn.verify(tmp_path / "rows.csv", probabilities=True, **target)
    assert result.ok, str(result)
    assert (result.n_given, result.unreached) == (2, ())


@pytest.mark.parametrize("to", ["python", "sqlite"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("tenure <= 5", "tenure < 5"),
        ("> 69", ">= 69"),
        (">= 5000", "> 5000"),
        (">= 2024-01-01", "> 2024-01-01"),
        (" or `monthly charges` is missing", ""),
        (" missing {-999}", ""),
        ("contract: category", "contract: exact category"),
    ],
)
def test_code_from_slightly_different_rules_is_caught(churn, tmp_path, to, old, new):
    result = verified(churn, tmp_path, rulegen.parse(planted(CHURN, old, new)).emit(to), to=to)
    assert result.n_differences > 0


@pytest.mark.parametrize(
    ("to", "old", "new"),
    [
        ("python", "{2, None}", "{2}"),
        ("python", "and not math.isnan(tenure)", ""),
        ("python", "and signup is not None", ""),
        ("sqlite", "_region <> 2", "_region IS NOT 2"),
        ("sqlite", ", '') AS _contract", ", NULL) AS _contract"),
        ("duckdb", 'isfinite(t."tenure"::DOUBLE)', "TRUE"),
    ],
)
def test_a_dropped_guard_for_missing_values_is_caught(churn, tmp_path, engine, to, old, new):
    engine(to)
    assert verified(churn, tmp_path, planted(churn.emit(to), old, new), to=to).n_differences > 0


@pytest.mark.parametrize("to", ["python", "sqlite"])
def test_two_swapped_rules_that_barely_overlap_are_caught(tmp_path, to):
    head = f"format 1 {' '.join(f'input x{i}: number' for i in range(16))} target y: category"
    first, second = (
        f"rule r{k}: if {' and '.join(f'{i} < x{i} < {i}.01' for i in range(k, 16, 2))} then {k}" for k in (0, 1)
    )
    swapped = rulegen.parse(f"{head} {second} {first} default 2").emit(to)
    result = verified(rulegen.parse(f"{head} {first} {second} default 2"), tmp_path, swapped, to=to)
    assert {(item.expected_rule, item.got_rule) for item in result.differences} == {("r0", "r1")}


@pytest.mark.parametrize("form", ["select", "view", "expression", "dbt"])
def test_a_deployed_file_of_any_form_is_run_on_a_temporary_table(churn, tmp_path, form):
    path = tmp_path / "shop.db"
    connection = sqlite3.connect(path)
    connection.executescript("CREATE TABLE customers (tenure); INSERT INTO customers VALUES (1)")
    connection.close()
    before, code = path.read_bytes(), churn.emit("sqlite", table="main.customers", form=form)
    options = {"url": f"sqlite:///{path}", "table": "customers" if form == "expression" else None}
    assert verified(churn, tmp_path, code, **options).ok
    assert verified(churn, tmp_path, planted(code, "<= 5", "< 5"), **options).n_differences
    assert path.read_bytes() == before


def test_a_moved_threshold_is_caught_at_the_end_of_a_long_list(tmp_path):
    rules = " ".join(f"rule r{i}: if x = {i} and z <= {i % 7}.5 then {i % 3 + 1}" for i in range(600))
    text = f"format 1 input x: number input z: number target y: category {rules} default 0"
    code = rulegen.parse(planted(text, "x = 599 and z <=", "x = 599 and z <")).emit("sqlite")
    result = verified(rulegen.parse(text), tmp_path, code, to="sqlite")
    assert {item.expected_rule for item in result.differences} == {"r599"}


def test_plainly_written_sql_is_found_wrong(tmp_path):
    model = rulegen.parse("format 1 input x: number target y: category rule r: if x > 50 then 1 default 0")
    code = "select *, case when x > 50 then 1 else 0 end as prediction from orders;"
    result = verified(model, tmp_path, code, to="sqlite", table="orders")
    assert any(isinstance(item.values["x"], str) for item in result.differences)


@pytest.mark.parametrize(
    ("to", "code", "cause"),
    [
        ("python", "def predict(:", "SyntaxError"),
        ("python", "x = 1", "no function"),
        ("sqlite", "SELECT 1 AS prediction", "does not keep"),
        ("sqlite", "DROP TABLE customers", "syntax error"),
        ("sqlite", "SELECT *, 1 AS prediction\nFROM x AS t LIMIT 1", "gave 1 rows"),
    ],
)
def test_code_that_does_not_run_is_a_finding(churn, tmp_path, to, code, cause):
    result = verified(churn, tmp_path, code, to=to)
    assert not result.ok
    assert cause in str(result)


def test_a_rule_that_cannot_fire_is_named():
    model = rulegen.parse("format 1 input x: number target y: category rule never: if x > 5 and x < 2 then 1 default 0")
    assert model.verify(None, "python").unreached == ("never",)


def test_the_command_reports_rows_and_exits_with_one(cli, churn, tmp_path):
    assert cli("verify", "churn.rules", "rows.csv", "--to", "sqlite").code == 0
    (tmp_path / "old.py").write_text(planted(churn.emit("python"), "<= 5", "< 5"))
    run = cli("verify", "churn.rules", "rows.csv", "--deployed", "old.py")
    assert run.code == 1
    assert 'row 1: tenure = 5.0, contract = "ONE YEAR"' in run.out
    assert 'the rules: "yes" by r1\n  the code:  "no" by default' in run.out
    report = json.loads(cli("verify", "churn.rules", "rows.csv", "--deployed", "old.py", "--json").out)
    assert (report["ok"], report["differences"][0]["row"]) == (False, 1)
    assert "needs a server" in cli("verify", "churn.rules", "--to", "postgres").err
