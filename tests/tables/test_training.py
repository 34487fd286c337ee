"""The types, the task and the columns that are chosen for learning."""

import numpy as np
import pandas as pd
import pytest

from rulegen.errors import RulegenError
from rulegen.language.ruleset import Input
from rulegen.tables.training import training_data
from tests.tables.helpers import cells, column_of, contents, noted, refusal, typed

RANDOM = np.random.default_rng(0)


def test_markers_are_missing_only_among_numbers_and_dates():
    assert cells(column_of(["1.5", "?", "NA", "n/a", " ", "inf"])) == [1.5, None, None, None, None, None]
    assert cells(column_of(["NA", "2024-01-31"]))[0] is None
    assert cells(column_of(["NA", "DE", "None", "?", " "])) == ["NA", "DE", "None", "?", None]


def test_a_gap_among_booleans_becomes_a_marker():
    column = column_of(["TRUE", "NA", "false"])
    assert (column.input, cells(column)) == (Input("x", "boolean", markers=("NA",)), [True, None, False])


def test_named_markers_become_part_of_the_input():
    dataset = typed("n,c,y\n-999,?,a\n1,u,b\nnone given,v,b\n", missing=["?", "n=-999", "n=none given"])
    assert contents(dataset)[:2] == [
        (Input("n", "number", markers=(-999, "none given")), [None, 1, None]),
        (Input("c", "category", ("u", "v"), markers=("?",)), [None, "u", "v"]),
    ]
    assert cells(typed({"x": [-1.0, 2], "y": ["a", "b"]}, missing={"x": -1}).features[0]) == [None, 2]


@pytest.mark.parametrize(
    "values",
    [
        ["01", "1", "001"],
        ["02139", "90210"],
        ["2", "3", "4", "5more"],
        ["0", "1", "2"] * 30 + ["3+"] * 5,
        ["yes", "no"],
        ["1.2.10", "1.3.11"],
        ["10-19", "20-29"],
        ["12345678901234567", "12345678901234568"],
    ],
)
def test_codes_and_grades_are_text(values):
    assert cells(column_of(values)) == values


def test_zero_padded_amounts_are_numbers():
    assert cells(column_of([f"{hour:02}" for hour in range(24)])) == list(range(24))
    assert cells(column_of([f"{n**2:05}" for n in range(30)] * 2)) == [n**2 for n in range(30)] * 2


@pytest.mark.parametrize("position", [0, 500, 999])
def test_one_stray_cell_is_an_error_with_ways_out(position):
    values = [str(n / 4) for n in range(999)]
    values.insert(position, "about 12")
    message = refusal(column_of, values)
    assert all(part in message for part in ('"about 12"', f":{position + 2}", "--missing", "--types x=category"))
    assert cells(column_of(values, missing="about 12"))[position] is None
    assert cells(column_of(values, types={"x": "category"}))[position] == "about 12"


def test_a_common_word_among_measurements_is_an_error_too():
    assert '"unknown"' in refusal(column_of, [str(n / 4) for n in range(100)] + ["unknown"] * 150)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([5, 2], (2, 5)),
        ([5.0, 2.0, np.nan], (2, 5)),
        ([True, False], (False, True)),
        (["1.0", "1"], ("1", "1.0")),
        (["None", "Mild", "Severe"], ("Mild", "None", "Severe")),
        (["yes", "no"], ("no", "yes")),
        (["a", "A"], ("A", "a")),
        (["R10", "R2"], ("R2", "R10")),
    ],
)
def test_classes_keep_their_identity_and_type(labels, classes):
    frame = pd.DataFrame({"x": range(len(labels)), "y": labels})
    for source in (frame, frame.to_csv(index=False)):
        target = typed(source).target
        assert [(level, type(level)) for level in target.levels] == [(label, type(label)) for label in classes]
        assert target.input.values == classes or target.kind == "boolean"


def test_text_classes_in_a_frame_stay_text():
    assert typed({"y": ["1", "0"]}).target.levels == ("0", "1")
    assert typed({"y": ["True", "False"]}).target.levels == ("False", "True")
    assert typed({"y": ["1", "0", "?"]}).target.levels == (0, 1)


def test_whole_classes_in_any_spelling():
    assert cells(typed("x;y\n1;1,0\n2;0,0\n").target) == [1, 0]
    assert cells(typed("x,y\n1,+1\n2,-1\n").target) == [1, -1]


@pytest.mark.parametrize(
    ("values", "task", "chosen"),
    [
        ([0, 1], None, "classification"),
        (range(20), None, "classification"),
        (range(21), None, "regression"),
        ([0.5, 1], None, "regression"),
        ([0, 1], "regression", "regression"),
        (range(900), "classification", "classification"),
        ([0.5, 1], "classification", "classification"),
    ],
)
def test_the_task_is_chosen_shown_and_can_be_set(values, task, chosen):
    dataset = typed({"y": list(values)}, task=task)
    assert dataset.is_regression == (chosen == "regression")
    assert noted(dataset, f"{chosen}: `y`")


def test_rows_without_a_target_or_weight_are_left_out_and_counted():
    dataset = typed("x,w,y\nu,1,a\nv,1,\nw,0,c\nz,2.5,b\n", weights="w")
    assert contents(dataset) == [
        (Input("x", "category", ("u", "z")), ["u", "z"]),
        (Input("y", "category", ("a", "b")), ["a", "b"]),
    ]
    assert dataset.weights.tolist() == [1, 2.5]
    assert noted(dataset, "1 row with no `y`") and noted(dataset, "1 row of weight zero")


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        ([1, -1], "row 2: the weight is -1"),
        ([np.nan, 1], "missing"),
        ([1, np.inf], "inf"),
        ([1], "1 weights for 2 rows"),
        ([1, 1, 1], "3 weights"),
        ([0, 0], "zero"),
        (["a", "b"], "column name"),
        ("z", "no column `z`"),
    ],
)
def test_bad_weights(weights, words):
    assert words in refusal(typed, {"x": [1, 2], "y": ["a", "b"]}, weights=weights)


def test_spellings_fold_to_the_commonest():
    dataset = typed({"x": ["Red", "red ", "Red", "RED", "blue", "Blue", "blue"] * 20, "y": ["a", "b"] * 70})
    assert dataset.features[0].input == Input("x", "category", ("blue", "Red"))
    assert noted(dataset, "are one value")


def test_spellings_that_predict_differently_are_exact():
    dataset = typed({"x": ["a", "A", "b"] * 10, "y": ["p", "q", "p"] * 10})
    assert dataset.features[0].input == Input("x", "category", ("A", "a", "b"), exact=True)


def test_spellings_of_classes_fold_unless_the_inputs_tell_them_apart():
    labels = ["Yes", "yes", "yes", "no"] * 30
    assert typed({"x": RANDOM.random(120), "y": labels}).target.levels == ("no", "yes")
    assert typed({"x": [1, 2, 2, 3] * 30, "y": labels}).target.levels == ("no", "Yes", "yes")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("customer", [f"C{n}" for n in range(5000)]),
        ("customerID", RANDOM.permutation(10**5)[:200]),
        ("Unnamed: 0", RANDOM.permutation(500)[:200]),
        ("row", range(1, 21)),
        ("Zeile", range(1, 201)),
    ],
)
def test_identifiers_are_left_out_unless_given_a_type(name, values):
    frame = pd.DataFrame({name: values, "z": 1.5, "y": np.arange(len(values)) < len(values) / 2})
    assert list(typed(frame).table.columns) == ["z"]
    assert noted(typed(frame), f"left out `{name}`")
    assert list(typed(frame, types={name: "category"}).table.columns) == [name, "z"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", range(1, 11)),
        ("x", range(200)),
        ("depth", np.sort(RANDOM.random(200))),
        ("salary", RANDOM.permutation(10**5)[:200]),
        ("amount_paid", RANDOM.permutation(10**5)[:200]),
        ("built", range(1800, 2000)),
        ("store_id", list(range(20)) * 10),
        ("note", [None] * 195 + list("abcde")),
    ],
)
def test_measurements_are_kept_though_unique_or_sorted(name, values):
    assert name in typed(pd.DataFrame({name: values, "z": 1.5, "y": "a"})).table.columns


def test_a_long_list_of_values_is_not_written():
    column = typed({"x": [f"v{n}" for n in range(300)] * 3, "y": ["a"] * 900}).features[0]
    assert (column.input.values, len(column.levels), column.data.dtype) == ((), 300, np.int16)


def test_types_can_be_chosen_and_columns_ignored():
    dataset = typed(
        "a,b,c,d,y\n1,007,yes,x,p\n2,08,no,x,q\n", ignore=["D"], types=["a=category", "b=number", "c=boolean"]
    )
    assert [(column.kind, cells(column)) for column in dataset.features] == [
        ("category", [1, 2]),
        ("number", [7, 8]),
        ("boolean", [True, False]),
    ]
    assert "did you mean `age`" in refusal(typed, {"age": [1], "y": [1]}, ignore=["agee"])


def test_declared_inputs_keep_their_names_and_types():
    declared = [Input("Zip", "category", ("1",)), Input("y", "category", ("q", "p"))]
    dataset = typed("zip,y\n1,p\n2,r\n", declared=declared)
    assert cells(dataset.table.columns["Zip"]) == ["1", "2"]
    assert dataset.target.input.values == dataset.target.levels == ("q", "p", "r")


def test_columns_without_single_values_are_left_out():
    dataset = typed('{"e": null, "y": "a"}\n')
    assert not dataset.features and noted(dataset, "left out `e`: it has no values")


def test_floats_are_not_copied_and_codes_are_narrow():
    frame = pd.DataFrame({"x": RANDOM.random(30_000), "y": np.array(["a", "b", None], object).repeat(10_000)})
    frame["c"], frame["y"] = pd.Series(frame["y"].tolist(), dtype=object), "a"
    columns = typed(frame, "y").table.columns
    assert np.shares_memory(columns["x"].data, frame["x"].to_numpy())
    assert columns["c"].data.dtype == np.int8
    assert columns["c"].data[::10_000].tolist() == [0, 1, -1]


def test_full_precision_survives_a_file():
    values = (RANDOM.normal(size=500) * 10.0 ** RANDOM.integers(-300, 300, 500)).tolist()
    assert cells(column_of(map(repr, values))) == values


def test_one_padded_cell_does_not_turn_amounts_into_codes():
    assert cells(column_of([*range(300), "007"]))[-1] == 7


def test_figures_that_are_taken_as_text_are_pointed_out():
    assert noted(typed("x,y\n2,a\n3,a\n4,a\n5more,b\n"), '`x` is taken as text: "5more" is not a number')
    assert noted(typed("x,y\n02139,a\n90210,b\n"), "`--types x=number`")


def test_numbers_that_may_be_days_are_pointed_out():
    assert noted(typed("placed,y\n45210,a\n45234,b\n"), "format the column as dates")


def test_a_few_rows_suffice_if_the_spellings_explain_them_all():
    assert typed({"x": ["a", "A", "b"] * 2, "y": ["p", "q", "p"] * 2}).features[0].input.exact
    assert not typed({"x": ["a", "a", "A", "b"], "y": ["p", "p", "q", "p"]}).features[0].input.exact


def test_a_declared_category_of_numbers_refuses_text():
    assert '"many"' in refusal(typed, "x,y\nmany,p\n", declared=[Input("x", "category", (1, 2))])


def test_look_alike_values_are_pointed_out():
    assert noted(typed("x,y\nL'Aquila,a\nL’Aquila,b\n"), "look alike")


def test_full_width_digits_are_digits_but_superscripts_are_not():
    assert cells(column_of(["１２．５", "３"])) == [12.5, 3]
    assert '"10²"' in refusal(column_of, ["１", 2, 3, 4, "10²"])


def test_a_percentage_among_words_is_not_reported_as_a_fraction():
    assert not any("fractions" in note for note in typed("c,y\n50%,a\nhalf,b\nall,a\n").table.notes)
    assert any("fractions" in note for note in typed("c,y\n50%,a\nNA,b\n7%,a\n").table.notes)


def test_labels_in_the_place_of_the_target_name_are_refused_plainly():
    with pytest.raises(RulegenError, match="name of one column"):
        training_data({"x": [1, 2]}, pd.Series(["a", "b"]))
