"""Numbers with a unit or a currency in each cell, and labels that only look like them."""

from pathlib import Path

import pandas as pd
import pytest

from rulegen.language.ruleset import Comment, Input
from tests.tables.helpers import bound, cells, column_of, csv_of, noted, refusal, typed

BARE = Input("x", "number")
IN_KG = Input("x", "number", comments=(Comment(" unit: kg", beside=True),))


@pytest.mark.parametrize(
    ("values", "amounts", "unit"),
    [
        (["39.1 mm", "NA", "40\u00a0mm", ""], [39.1, None, 40, None], "mm"),
        (["3750g", "3800g", "4100 g"], [3750, 3800, 4100], "g"),
        (["-3,5 °C", "12 °C"], [-3.5, 12], "°C"),
        (["1 year", "2 years", "10 years"], [1, 2, 10], "year"),
        (["4 Stück", "5 Stück", "12 Stück"], [4, 5, 12], "Stück"),
        (["80 km/h", "50 km/h", "30 km/h"], [80, 50, 30], "km/h"),
        (["25岁", "31岁", "47岁"], [25, 31, 47], "岁"),
    ],
)
def test_one_unit_throughout_is_read_as_numbers(values, amounts, unit):
    for source in (csv_of(values), pd.DataFrame({"x": values, "y": "a"})):
        dataset = typed(source)
        assert cells(dataset.features[0]) == bound(source, dataset.features[0].input) == amounts
        assert noted(dataset, f'with the unit "{unit}"')


@pytest.mark.parametrize(
    "values",
    [
        ["1st", "2nd", "3rd", "4th", "5th"],
        ["3A", "4A", "5A"],
        ["3G", "4G", "5G"],
        ["20s", "30s", "40s"],
        ["36 months", "60 months"],
        ["6 months", "1 year", "2 years", "18 months"],
        ["3 kg", "500 g"],
        [f"{row}{seat}" for row in range(1, 30) for seat in "ABC"],
    ],
)
def test_labels_and_a_few_mixed_amounts_are_categories(values):
    assert cells(column_of(values * 3)) == values * 3


def test_what_was_not_read_as_numbers_is_pointed_out():
    assert noted(typed(csv_of(["3 kg", "500 g"])), '"3 kg" and "500 g" are not in one unit')
    assert noted(typed(csv_of(["4G", "5G"])), "`--types x=number`")
    assert cells(column_of(["4G", "5G"], types="x=number")) == [4, 5]


@pytest.mark.parametrize("other", ["500 g", "500", "about 5 kg"])
@pytest.mark.parametrize("position", [0, 30])
def test_measurements_in_mixed_units_are_refused(other, position):
    values = [f"{n} kg" for n in range(30)]
    values.insert(position, other)
    message = refusal(column_of, values)
    assert f'"{other}"' in message and f":{position + 2}" in message and "x=category" in message


def test_mixed_currencies_are_refused(small_blocks):
    assert '"€7" in column `x` is not in $' in refusal(column_of, ["$5", "6", "€7"])


def test_a_dash_beside_a_currency_is_zero():
    assert cells(column_of([" $-   ", "$1,200.50 ", "$(3.00)"])) == [0, 1200.5, -3]
    assert cells(column_of(["- €", "5 €"])) == [0, 5]


def test_percentages_that_have_partly_lost_their_sign_are_refused():
    assert '"45" in column `x` has no percent sign' in refusal(column_of, ["30%", "0", "45", "52%"])
    assert cells(column_of(["30%", "0", "0.45", "1"])) == [0.3, 0, 0.45, 1]
    assert cells(column_of(["2500%", "30", "70"])) == [25, 30, 70]


def test_amounts_that_are_left_out_as_labels_name_the_way_to_read_them():
    assert noted(typed(csv_of([f"{n}k" for n in range(30)])), "`--types x=number`")


def test_a_bare_figure_among_small_percentages_is_refused():
    assert '"0.8"' in refusal(column_of, ["0.5%", "0.7%", "0.8"])
    assert cells(column_of(["5%", "0.7", "0.8"])) == [0.05, 0.7, 0.8]


def test_one_currency_or_unit_may_be_spelled_in_two_ways():
    assert cells(column_of(["$5", "US$7"])) == cells(column_of(["5 kr", "7 kr."])) == [5, 7]
    assert cells(column_of(["1 inch", "2 inches", "3 inches"])) == [1, 2, 3]


@pytest.mark.parametrize(("learned", "later"), [("$1.5m", "$900000"), ("1.5k", "900")])
def test_thousands_and_millions_cannot_be_left_out_later(learned, later):
    assert "with the unit" in refusal(bound, f"x\n{later}\n", column_of([learned]).input)


def test_a_bare_number_may_follow_many_gaps():
    assert bound("x,y\n" + "NA,a\n" * 1200 + "30,a\n", IN_KG)[-1] == 30


@pytest.mark.parametrize("values", [["1.125 €", "2.375 €"], ["1.100", "950"]])
def test_a_point_that_seems_to_group_thousands_needs_the_option(values):
    assert "--decimal" in refusal(column_of, values, "\t")
    assert cells(column_of(["1.100", "2.375"], "\t")) == [1.1, 2.375]


def test_a_target_with_units_is_classes_unless_it_has_many_values():
    assert typed({"y": ["12 months", "24 months", "6 months"]}).target.levels == ("6 months", "12 months", "24 months")
    assert cells(typed({"y": [f"{n} g" for n in range(30)]}).target) == list(range(30))
    assert cells(typed({"y": ["12 months", "24 months"]}, task="regression").target) == [12, 24]


def test_scoring_takes_bare_numbers_or_the_unit_of_the_rules():
    assert bound("x\n3\n", IN_KG) == bound("x\n3 kg\n", IN_KG) == bound("x\n3kg\n", BARE) == [3]
    assert 'unit "kg"' in refusal(bound, "x\n3000 g\n", IN_KG)
    assert 'unit "g"' in refusal(bound, "mass_g\n3 kg\n", Input("mass_g", "number"))
    assert "not a number" in refusal(bound, "x\n12abc\n", BARE)


@pytest.mark.parametrize(("early", "late"), [("3 kg", "500 g"), ("3 kg", "500"), ("3", "5 kg"), ("$3", "£3")])
def test_a_stream_cannot_change_its_unit(early, late, cli, small_blocks):
    Path("m.rules").write_text('format 1 input x: number target y: category rule r: if x > 1 then "a" default "b"')
    assert ":302" in cli("predict", "m.rules", "-", stdin=csv_of([early] * 300 + [late])).err


def test_the_rule_file_keeps_the_unit(cli):
    Path("t.csv").write_text("x,y\n" + "".join(f"{n / 2} kg,{'ab'[n > 20]}\n" for n in range(40)))
    cli("learn", "t.csv", "--target", "y", "-o", "m.rules")
    assert "input x: number  # unit: kg" in Path("m.rules").read_text()
    assert cli("predict", "m.rules", "-", stdin="x\n19 kg\n").out.splitlines()[1].startswith("b")
    assert 'unit "kg"' in cli("predict", "m.rules", "-", stdin="x\n19 lb\n").err
