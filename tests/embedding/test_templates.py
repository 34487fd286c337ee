import json
import random
import shutil
import subprocess

import pytest

import rulegen
from rulegen.language.printer import to_text
from rulegen.workflows.verification.storage import as_text
from tests.conftest import ROOT
from tests.embedding.helpers import CHURN, one_test
from tests.strategies import awkward_rows, random_rules, reference


def rendered(tmp_path, template, model=None, **options):
    (tmp_path / "own.jinja").write_text(template)
    return (model or rulegen.parse(CHURN)).emit(template=tmp_path / "own.jinja", **options)


def test_the_context_describes_the_rules(tmp_path):
    template = "{% for r in rules %}{{ r.name }}={{ r.outcome }} {% endfor %}{{ lets[0].id }} {{ inputs[0].column }}"
    assert rendered(tmp_path, template, columns={"tenure": "age"}) == "key_accounts=no r1=yes r2=yes lifetime_value age"
    assert json.loads(rendered(tmp_path, "{{ rules[1].condition | json }}", one_test("number", "x > 1"))) == {
        "op": "<=",
        "parts": [{"op": "name", "name": "x", "id": "x"}, {"op": "constant", "value": 1.0}],
    }


def test_the_filters_quote(tmp_path):
    filters = "sql", "sql('spark')", "sql_name", "python", "comment"
    template = " ".join(f"""{{{{ "it's */" | {name} }}}}""" for name in filters)
    assert rendered(tmp_path, template, to="postgres") == """'it''s */' 'it\\'s */' "it's */" "it's */" it's * /"""


@pytest.mark.parametrize(
    "second_line", ["{% if %}", "{{ rulez }}", "{{ 1 / 0 }}", "{{ target | sql }}", "{{ target.__class__.x }}"]
)
def test_a_fault_in_a_template_names_its_line(tmp_path, second_line):
    with pytest.raises(rulegen.RulegenError, match=r"own\.jinja:2"):
        rendered(tmp_path, f"fine\n{second_line}\n")


def test_the_javascript_example_agrees_with_the_reference(tmp_path):
    node = shutil.which("node") or pytest.skip("Node.js is not installed")
    script, expected = [], []
    for seed in range(40):
        rules = random_rules(rng := random.Random(seed))
        code = rulegen.parse(to_text(rules)).emit(template=ROOT / "examples" / "javascript.jinja")
        (tmp_path / f"m{seed}.mjs").write_text(code, encoding="utf-8")
        rows = awkward_rows(rng, rules, 50)
        texts = as_text(rules.inputs, rows, rng)
        cells = [{name: column[at].as_py() for name, column in texts.items()} for at in range(len(rows))]
        script.append(
            f"import * as m{seed} from './m{seed}.mjs';"
            f"for (const row of {json.dumps(cells)}) console.log(JSON.stringify(m{seed}.decide(row).rule));"
        )
        expected += [rules.deciders[reference(rules, row)].name for row in rows]
    (tmp_path / "all.mjs").write_text("\n".join(script))
    output = subprocess.run([node, tmp_path / "all.mjs"], capture_output=True, encoding="utf-8", check=True).stdout
    assert list(map(json.loads, output.splitlines())) == expected
