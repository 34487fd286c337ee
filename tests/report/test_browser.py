"""The report in headless Chromium."""

import datetime
import json
import random
import shutil

import pytest

import rulegen
from rulegen.report.html.words import label
from rulegen.tables.scoring import bind
from tests import strategies
from tests.report.browser import chromium
from tests.workbench.churn import CHURN, TABLE

# Types each case into the form as a reader would, choosing categories by what their options show.
TRY_CASES = """%s.map((cells) => {
  [...document.querySelectorAll("#case input, #case select")].forEach((field, at) => {
    const options = [...(field.options ?? [])];
    const chosen = options.find((option) => option.textContent === cells[at]) ?? options.at(-1);
    field.value = chosen && cells[at] !== "" ? chosen.value : cells[at];
    field.dispatchEvent(new Event("input", { bubbles: true }));
  });
  const shown = document.getElementById("result").hidden ? ["problem"] : ["prediction", "rule"];
  return shown.map((id) => document.getElementById(id).textContent);
})"""
PRESS_BUTTONS = """[...document.querySelectorAll(".rules button:not([hidden])")].map((button) => {
  button.click();
  return [button.parentElement.querySelector(".name").textContent, document.getElementById("rule").textContent];
})"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with chromium(program, tmp_path_factory.mktemp("profile")) as running:
        yield running


@pytest.fixture
def visit(browser, tmp_path):
    def open_report(model, table, width=1200, **options):
        model.report(table, **options).save(path := tmp_path / "report.html")
        browser.open(path, width)
        return path

    yield open_report
    assert not browser.seen("Runtime.exceptionThrown")
    assert not browser.seen("Log.entryAdded")  # where a blocked request would show


def typed(value):
    return "" if value is None else str(value) if isinstance(value, datetime.date) else label(value)


@pytest.mark.parametrize("seed", range(30))
def test_the_form_agrees_with_the_engine(browser, visit, seed):
    rng = random.Random(seed)
    model = rulegen.parse(str(rulegen.Model(strategies.random_rules(rng))))
    outcome = 1.5 if model.rules.is_regression else model.rules.default.outcome
    rows = [row | {model.rules.target.name: outcome} for row in strategies.awkward_rows(rng, model.rules, 60)]
    visit(model, rows)
    # Numbers are typed as they come, markers and infinities included; a category is picked by its listed spelling.
    columns = bind(rows, model.program.used_inputs).columns.values()
    cases = [
        [
            ("" if row[c.name] is None else repr(row[c.name])) if c.kind == "number" else typed(c.value(at))
            for c in columns
        ]
        for at, row in enumerate(rows)
    ]
    expected = [[label(prediction), label(rule)] for prediction, rule in model.decide(rows).itertuples(index=False)]
    assert browser.run(TRY_CASES % json.dumps(cases)) == expected
    assert all(pressed == decided for pressed, decided in browser.run(PRESS_BUTTONS))


def test_text_in_a_number_field_is_refused_not_read_as_zero(browser, visit):
    visit(
        rulegen.parse("format 1 input x: number target t: number rule r: if x < 1 then 1 default 2"),
        {"x": [1], "t": [1]},
    )
    problem = ["x needs a plain number, such as 1250 or 0.35."]
    answers = browser.run(TRY_CASES % json.dumps([["abc"], ["1,000"], ["0x10"], [" .5 "], ["NA"]]))
    assert answers == [problem, problem, problem, ["1", "r"], ["2", "default"]]


def test_the_page_makes_no_request(browser, visit):
    path = visit(rulegen.parse(CHURN), TABLE)
    assert len(browser.run(PRESS_BUTTONS)) == 4
    urls = {request["request"]["url"] for request in browser.seen("Network.requestWillBeSent")}
    assert urls - {"data:,"} == {path.as_uri()}


def test_markup_in_names_stays_text(browser, visit):
    attack = "</script></title></pre><script>window.ran=1</script><img src=x onerror=window.ran=1>'"
    text = f"""format 1
        input `a"{attack}`: category {{"v{attack}"}}
        input `n{attack}`: number
        target `t{attack}`: category {{"c{attack}", "other", "unused{attack}"}}
        let `l{attack}` = `n{attack}` * 2  # about {attack}
        # why {attack}
        rule `r{attack}`: if `a"{attack}` = "v{attack}" and `l{attack}` > 1 then "c{attack}"
        default "other"
        """
    table = {f'a"{attack}': [f"v{attack}", f"new{attack}"], f"n{attack}": [1, 2], f"t{attack}": [f"c{attack}", "other"]}
    visit(rulegen.parse(text), table, title=attack)
    assert browser.run("[window.ran ?? 0, document.scripts.length, document.images.length]") == [0, 2, 0]
    shown = browser.run("document.body.innerText")
    assert all(prefix + attack in shown for prefix in ('a"', "v", "t", "c", "l", "r", "new", "why ", "about "))
    assert browser.run("document.getElementById('rule').textContent") == f"r{attack}"


@pytest.mark.parametrize("width", [360, 800, 1400])
def test_the_page_fits_the_window(browser, visit, width):
    visit(rulegen.parse(CHURN.replace("key_accounts", "key_accounts" * 6)), TABLE, width)
    assert browser.run("document.documentElement.scrollWidth") <= width
