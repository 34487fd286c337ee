"""Binding by name, and the input contract."""

import datetime
import decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulegen.errors import RulegenError
from rulegen.language.contract import key
from rulegen.language.ruleset import Input
from rulegen.tables.scoring import bind, labelled, labelled_batches
from tests.tables.helpers import bound, cells, noted, refusal, source_of

NUMBER = Input("x", "number", markers=(-999, "void"))
DATE = Input("x", "date", markers=(datetime.date(1900, 1, 1),))
BOOLEAN = Input("x", "boolean")
TEXT = Input("x", "category", ("Red", "1", "true", "σς"), markers=("?",))
EXACT = Input("x", "category", ("a", "A"), exact=True)
WHOLE = Input("x", "category", (1, 2), markers=(-1,))
DAY = datetime.date(2024, 1, 31)
LATE = datetime.datetime(2024, 1, 31, 23, 30, tzinfo=datetime.timezone(datetime.timedelta(hours=-8)))
GAPS = [None, np.nan, pd.NA, pd.NaT, np.inf, "", "  ", decimal.Decimal("NaN")]

READINGS = [
    (NUMBER, [5, 5.0, "5", " +5. ", "0.5e1", np.int8(5), np.float32(5), decimal.Decimal("5.0")], 5),
    (NUMBER, [decimal.Decimal("0.1"), "0.1", ".1"], 0.1),
    (NUMBER, [np.float32(0.1)], float(np.float32(0.1))),
    (NUMBER, [10**30], 1e30),
    (NUMBER, [True], 1),
    (NUMBER, [-999, "-999.0", " VOID", "?", "N/A", "1e999", "-Infinity", 10**400], None),
    (DATE, [DAY, LATE, pd.Timestamp(LATE), np.datetime64("2024-01-31T23:59"), "2024-01-31", LATE.isoformat()], DAY),
    (DATE, [datetime.datetime(1969, 12, 31, 12), np.datetime64("1969-12-31T12")], datetime.date(1969, 12, 31)),
    (DATE, ["1900-01-01", "NaT", "null"], None),
    (BOOLEAN, [True, np.True_, 1, 1.0, "TRUE", " yes", "1"], True),
    (BOOLEAN, [False, 0, "f", "0.0"], False),
    (TEXT, ["Red", " RED  "], "Red"),
    (TEXT, [1, 1.0, "1"], "1"),
    (TEXT, [True], "true"),
    (TEXT, ["Σς"], "σς"),
    (TEXT, ["NA"], "NA"),
    (TEXT, ["red\t"], "red\t"),
    (TEXT, [" ?"], None),
    (EXACT, ["A"], "A"),
    (EXACT, ["a "], "a "),
    (WHOLE, [1, 1.0, "1", "01", " 1.0"], 1),
    (WHOLE, [1.5, "1.5"], "1.5"),
    (WHOLE, [-1, "-1.0"], None),
    *((wanted, GAPS, None) for wanted in (NUMBER, DATE, BOOLEAN, TEXT, EXACT, WHOLE)),
]


@pytest.mark.parametrize(("wanted", "given", "expected"), READINGS)
def test_each_cell_reads_the_same_alone_and_in_company(wanted, given, expected):
    assert bound({"x": given}, wanted) == [expected] * len(given)
    for cell in given:
        assert bound([{"x": cell}], wanted) == [expected]
        if cell is not given[-1] or expected is not None:  # pandas cannot hold 10**400
            assert bound(pd.DataFrame({"x": [cell]}), wanted) == [expected]


@pytest.mark.parametrize(
    ("wanted", "cell"),
    [
        *((NUMBER, cell) for cell in ["abc", "1_000", "0x10", "nan(1)", "1.2.3", "--1", "١٢", DAY]),
        *((DATE, cell) for cell in ["2024-02-30", "soon", "2024-01-311", 45000]),
        *((BOOLEAN, cell) for cell in ["maybe", "NA", 2]),
    ],
)
def test_an_unreadable_cell_is_an_error_that_names_it(wanted, cell):
    message = refusal(bound, {"x": [None, cell]}, wanted)
    assert message.startswith("row 2") and str(cell) in message and "`x`" in message


CELLS = sorted({repr(cell): cell for _, given, _ in READINGS for cell in given}.items())


@given(st.sampled_from([NUMBER, DATE, BOOLEAN, TEXT, EXACT, WHOLE]), st.lists(st.sampled_from(CELLS), max_size=5))
def test_no_answer_depends_on_the_batch(wanted, named):
    def keys(values):
        return [key(value, wanted.exact) for value in bound({"x": values}, wanted)]

    alone = []
    for _, cell in named:
        if wanted is NUMBER and isinstance(cell, bool | np.bool_):  # among text it is a word, and refused
            continue
        try:
            alone.append((cell, *keys([cell])))
        except RulegenError:
            continue
    assert keys([cell for cell, _ in alone]) == [answer for _, answer in alone]


def test_types_come_from_the_rule_file():
    codes = Input("x", "category", ("01", "1", "001"))
    assert bound("x\n01\n01\n", codes) == ["01", "01"]
    assert bound("x,z\n1.0,a\n,b\n", WHOLE) == [1, None]


def test_a_code_that_lost_its_zeros_is_an_error():
    assert '"007"' in refusal(bound, {"x": [7]}, Input("x", "category", ("007",)))


def test_category_codes_and_chunks_do_not_matter():
    assert bound({"x": pd.Categorical(["A", None, "a"], ["z", "a", "A"])}, EXACT) == ["A", None, "a"]
    chunks = pa.chunked_array([pa.array(part).dictionary_encode() for part in (["a", "A"], ["A", None])])
    assert bound(pa.table({"x": chunks})[1:], EXACT) == ["A", "A", None]


def test_a_file_matches_values_that_were_learned_from_an_untidy_frame():
    assert bound("x\ncafe\u0301\ncafé\n", Input("x", "category", ("cafe\u0301",))) == ["cafe\u0301"] * 2


def test_columns_bind_by_name():
    assert bound({"junk": [object()], "X": [1], "x": [2]}, NUMBER) == [2]
    assert bound({" Last Seen": [1]}, Input("last_seen", "number")) == [1]
    assert "more than one column" in refusal(bound, {"X": [1], "x ": [2]}, NUMBER)
    assert "did you mean `agee`" in refusal(bound, {"agee": [1]}, Input("age", "number"))
    assert "both `x` and `X`" in refusal(bind, {"x": [1]}, [NUMBER, Input("X", "number")])


@pytest.mark.parametrize("source", [b"x,z\n", {"x": []}, pd.DataFrame({"x": pd.Categorical([])})])
@pytest.mark.parametrize("wanted", [NUMBER, DATE, BOOLEAN, TEXT, WHOLE])
def test_no_rows(source, wanted):
    assert bound(source, wanted) == []


def test_rows_are_counted_even_if_no_column_is_needed():
    assert bind(source_of("x,z\n1,2\n3,4\n"), []).n_rows == bind(pd.DataFrame(index=[0, 1]), []).n_rows == 2


@pytest.mark.parametrize("source", [5, None, np.zeros(3), [1, 2], {"x": [1], "z": [1, 2]}, {"x": ["\ud800"]}])
def test_what_is_no_table(source):
    assert refusal(bound, source, TEXT)


def test_unseen_classes_follow_the_listed_ones_and_keep_their_places(small_blocks):
    target = Input("y", "category", ("b", "a"))
    text = "x,y\n" + "1,z\n" * 200 + "2,A\n3,\n" * 100 + "4,c\n"
    parts = list(labelled_batches(source_of(text), [NUMBER], target, weights=np.arange(401)))
    assert parts[0].target.levels == ("b", "a", "z") and parts[-1].target.levels == ("b", "a", "z", "c")
    assert np.concatenate([part.weights for part in parts]).tolist() == [*range(1, 200), *range(200, 401, 2)]
    assert noted(parts[-1], "100 rows with no `y`")


def test_na_is_no_class_among_numbers():
    assert cells(labelled(source_of("x,y\n1,0\n2,NA\n"), [], Input("y", "category", (0, 1))).target) == [0]


def test_yes_and_no_that_became_booleans_are_an_error():
    assert '"yes"' in refusal(bound, {"x": [True]}, Input("x", "category", ("no", "yes")))


def test_parquet_is_read_as_a_database_would_read_it():
    assert bound(pd.DataFrame({"x": ["red\t"]}).to_parquet(), TEXT) == ["red\t"]


def test_a_category_of_booleans_reads_as_booleans_in_its_own_order():
    target = labelled({"y": ["no", True, "NA"]}, [], Input("y", "category", (True,))).target
    assert (target.levels, cells(target)) == ((True, False), [False, True])
