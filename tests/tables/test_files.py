"""Files that are ambiguous, broken or too large: no row is lost or shifted without a word."""

import datetime
import gzip
import io
import os
import threading

import openpyxl
import pytest

from rulegen.language.ruleset import Input
from rulegen.tables.limits import LONGEST_ROW, MOST_CLASSES, MOST_COLUMNS
from rulegen.tables.options import ReadOptions
from rulegen.tables.scoring import bind_batches
from rulegen.tables.training import training_data
from tests.tables.helpers import bound, cells, column_of, csv_of, noted, refusal, source_of, typed

NUMBER, DATE, TEXT = Input("x", "number"), Input("x", "date"), Input("x", "category")


@pytest.mark.parametrize(("separator", "text"), [(";", "1.234"), (";", "1,234"), ("\t", "1,234")])
def test_an_ambiguous_number_needs_the_option(separator, text):
    message = refusal(column_of, ["5", text], separator)
    assert f'"{text}" in column `x`' in message and ":3" in message and "--decimal" in message
    as_point, as_comma = (cells(column_of(["5", text], separator, decimal=mark))[1] for mark in ("point", "comma"))
    assert (as_point, as_comma) == ((1.234, 1234) if "." in text else (1234, 1.234))


def test_where_commas_part_the_cells_points_are_decimal():
    assert cells(column_of(["1.234"])) == [1.234]
    assert cells(column_of(["1,234"])) == [1234]


def test_another_column_can_settle_a_spelling():
    assert bound("x;z\n1.234;0,5\n", NUMBER) == [1234]
    assert bound("x;z\n1.234;0.5\n", NUMBER) == [1.234]
    assert bound("x,z\n01/02/2024,01/25/2024\n", DATE) == [datetime.date(2024, 1, 2)]


def test_an_ambiguous_date_needs_the_option():
    assert "--date-order" in refusal(column_of, ["01/02/2024", "03/04/2024"])
    days = {order: cells(column_of(["01/02/03"], date_order=order))[0].isoformat() for order in ("dmy", "mdy", "ymd")}
    assert days == {"dmy": "2003-02-01", "mdy": "2003-01-02", "ymd": "2001-02-03"}


def test_one_convention_must_fit_the_whole_column():
    assert '"02/25/2024" in column `x` is not a date' in refusal(column_of, ["25/02/2024"] * 9 + ["02/25/2024"])
    assert '"2,5" in column `x` is not a number' in refusal(column_of, ["2.5"] * 9 + ["2,5"])


@pytest.mark.parametrize(
    ("wanted", "early", "late", "meaning"),
    [
        (NUMBER, "1.234", "0,5", 1234),
        (NUMBER, "1,234", "0,5", 1.234),
        (DATE, "01/02/2024", "01/13/2024", datetime.date(2024, 1, 2)),
    ],
)
def test_the_last_row_of_a_stream_can_settle_the_first(wanted, early, late, meaning, small_blocks):
    tables = list(bind_batches(source_of(csv_of([early] * 300 + [late])), [wanted]))
    assert len(tables) > 3
    assert [cell for table in tables for cell in cells(table.columns["x"])][:-1] == [meaning] * 300


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("x,y\n1,a\n2,5,b\n3,c\n", ["has 3 cells", ":3"]),
        ("x,y\n1,a\n2,b\n3,5,c\n", ["has 3 cells", ":4"]),
        ("x,y,\n1,a,\n2,5,b,\n3,c,\n", ["has 4 cells", ":3"]),
        ("x,y,z\n1,0.5,2,a\n2,0.7,3,b\n", ["has 4 cells", ":2"]),
        ('x,y\n1,"a\n2,b\n3,c\n', ["quote", ":2"]),
        ('x,y\n1,a\n2,"b', ["quote", ":3"]),
        ('x,y\n1,"a\n2,b\n3,"c\n4,d\n', ["quote", ":2"]),
        ('x,"y\n1,a\n', ["quote", ":1"]),
        ('x,y\n1,"a\nb"\n\n' + "2,a\n" * 9 + "about 12,b\n", ['"about 12" in column `x`', ":14"]),
        ("5.1,3.5,1.4,setosa\n4.9,3.0,1.4,setosa\n", ["--header-row 0"]),
        ("x,x,y\n1,2,a\n", ["more than one column"]),
        ("", ["is empty"]),
        ("x,y\n", ["no rows"]),
        ("x,y\n1,\n", ["no row has a value for `y`"]),
        ("<!DOCTYPE html><p>Sign in", ["web page"]),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\xff", ["not a table"]),
        ("x,y\n1,a\n".encode("utf-16-le"), ["utf-16-le"]),
        (gzip.compress(b"x,y\n1,a\n" * 99)[:-9], ["damaged"]),
        (b"PAR1\x15\0\0\0", ["damaged"]),
        (b"\xd0\xcf\x11\xe0" + bytes(600), ["workbook"]),
        ('{"x": 1}\n{"x": 2,}\n', ["not JSON", ":2"]),
        ("@relation r\n@attribute x real\n@data\n1,2\n", ["2 values", ":4"]),
    ],
)
def test_a_broken_file_is_refused_with_its_place(content, words):
    message = refusal(typed, content)
    assert all(word in message for word in words), message


def test_a_late_change_of_encoding_is_located(small_blocks):
    assert ":203" in refusal(typed, "x,y\né,a\n".encode() + b"e,a\n" * 200 + "é,b\n".encode("cp1252"))


def test_short_rows_are_padded_and_counted():
    dataset = typed("y,x,z\na,1,2\nb,2\nb,3,4\nSource: us\n", "y")
    assert cells(dataset.table.columns["z"]) == [2, None, 4]
    assert noted(dataset, "1 short row with missing values, the first on line 3")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('x,y\n5" pipe,a\n6" pipe,b\n', ['5" pipe', '6" pipe']),
        ('x,y\n5" pipe,a\n"two\nlines",b\n', ['5" pipe', "two\nlines"]),
        ("x,y\n#1,a\n#2,b\n", ["#1", "#2"]),
        ("x,y\nShell,5\nBP,6\nTotal,4\n", ["Shell", "BP", "Total"]),
        ("x,y\nShell,5\nBP,6\nTotal,11\n", ["Shell", "BP"]),
        ("x,y\nTotal,5\nPartial,6\nTotal,\n", ["Total", "Partial", "Total"]),
        ("x,y\nAnn,a\nBob,\n", ["Ann", "Bob"]),
        ("x,y\na|b;c,1\nd|e;f,2\n", ["a|b;c", "d|e;f"]),
        ("Exported,2024-01-31\nBy:,sales\n\nx,y\na,b\nc,d\n", ["a", "c"]),
        ("x,y\n\na,b\n\nc,d\n", ["a", "c"]),
        (",x\n0,a\n1,b\n", ["a", "b"]),
        ("x\nx\na|b\n", ["x", "a|b"]),
        ('x\na\n""\nb\n\n', ["a", None, "b"]),
        ('x\na\n\nb\n""\n', ["a", None, "b", None]),
        ("x\r\r\na\r\r\nb\r\r\n", ["a", "b"]),
        ("x,z\na,\n,\n\n,1\n,\n", ["a", None, None, None]),
        ("x,z\na,\n,\nb,1\n,\n", ["a", "b"]),
        ('z,x\n1\n"p,\nq"\n3,"a,b"\n', [None, None, "a,b"]),
        ('z,x\n5",a\n6","b\nc"\n', ["a", "b\nc"]),
        ("x,y\nShell,5\nBP,6\nTotal,4\nEni,7\n", ["Shell", "BP", "Total", "Eni"]),
        ("x,y\nShell,5\nBP,6\nSubtotal,11\nEni,7\nSubtotal,7\nTotal,18\n", ["Shell", "BP", "Eni"]),
    ],
)
def test_data_is_not_mistaken_for_layout(content, expected):
    assert bound(content, TEXT) == expected


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("k,c,x N,X,1 N,X,2 ,X_Total,3 N_Total,,3 S,Z,4 S,Z,5 ,Z_Total,9 S_Total,,9", [1, 2, 4, 5]),
        ("k,x,y Shell,1,no BP,1,no Total,2,no Esso,5,yes Total,9,yes Total,4,yes BP,3,no", [1, 1, 2, 5, 9, 4, 3]),
        ("k,x,y Shell,1,no BP,1,no Total,2,no Esso,5,yes", [1, 1, 2, 5]),
        ("k,x A,1 B,2 Subtotal,3 Colgate_Total,4 B,5 C,6 Subtotal,15 A,1", [1, 2, 4, 5, 6, 1]),
        ("k,x,y A,1,no ,2,no B,,no C,5, ,, ,, Source_ERP,,", [1, 2, None, 5]),
        ("k,x,y A,1,no ,2,no B,,no C,5," + " ,," * 50, [1, 2, None, 5]),
        ("k,x,y A,1,no C,5,yes ,, As_of_5_Jan_2024,,", [1, 5]),
        ("k,x,y A,1,no C,9,yes Average,5, Exported_on_5_Jan_2024,,", [1, 9]),
        ("x,h,h,y kg,cm,in, 1,5,2,no 3,7,3,yes", [1, 3]),
        (",x,h,y no,kg,cm, 1,1,5,a 2,3,7,b", [1, 3]),
        (",a,,b, ,min,max,min,max x,,,, 7,1,2,3,4 8,1,2,3,4", [7, 8]),
        ("id,x,m,y ,mm,g, 1,1,,a 2,3,,b", [1, 3]),
        ("Who,Who,Order,Order name,city,x,qty A,B,1,2 C,D,3,4", [1, 3]),
        (",a,a,b,b ,min,max,min,max x,,,, 7,1,2,3,4 8,1,2,3,4", [7, 8]),
        ("+---+---+ |k|x| +---+---+ |a|1| |b|5| +---+---+", [1, 5]),
    ],
)
def test_the_layout_of_reports(lines, expected):
    assert bound(lines.replace(" ", "\n").replace("_", " ") + "\n", NUMBER) == expected


def test_years_under_a_group_are_names():
    assert list(typed("k,w,,y\n,2023,2024,\nN,1,2,no\nN,5,6,yes\n").table.columns) == ["k", "w 2023", "w 2024"]


def test_words_over_amounts_with_units_are_no_row_of_units():
    assert bound("x,term,y\nunknown,unlimited,\n1,12 months,no\n3,2 months,a\n", NUMBER, missing="unknown")[1:] == [
        1,
        3,
    ]


def test_subtotals_between_the_rows_are_left_out_and_counted(small_blocks):
    groups = "".join(f"r{n},a,1.5\nr{n},b,{n}\nr{n} Total,,{n + 1.5}\n" for n in range(1, 100))
    dataset = typed(f"region,y,x\n{groups}Total Energies,a,4\nr0,b,1\nGrand Total,,5103.5\n", "y")
    assert dataset.n_rows == 200 and noted(dataset, "99 subtotals, the first on line 4")


@pytest.mark.parametrize(
    "header",
    [
        "id,Q1,,Q2,,y\n,sales,cost,sales,cost,\n",
        "id,Q1,Q1,Q2,Q2,y\n,sales,cost,sales,cost,\n",
        ",Q1,,Q2,,\nid,sales,cost,sales,cost,y\n",
    ],
)
def test_a_header_of_two_rows(header):
    dataset = typed(header + "1,2,3,4,5,a\n2,3,4,5,6,b\n")
    assert list(dataset.table.columns) == ["id", "Q1 sales", "Q1 cost", "Q2 sales", "Q2 cost"]
    assert dataset.target.name == "y" and noted(dataset, "names are on lines 1 and 2")


@pytest.mark.parametrize("text", ["3. März 2024", "3 mars 2024", "3 de marzo de 2024", "03-mrt-24", "03MAR2024"])
def test_month_names(text):
    assert cells(column_of([text])) == [datetime.date(2024, 3, 3)]


def test_in_a_workbook_only_text_cells_have_a_decimal_mark():
    book = openpyxl.Workbook()
    for row in [["x", "z", "n", "y"], ["2.109", "1.234,5", 1.234, "a"]]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    assert [cells(column) for column in typed(file.getvalue()).features] == [[2109], [1234.5], [1.234]]


def test_spaces_separate_cells_only_beyond_doubt():
    dataset = typed('x  name y\n1.5 "a b" p\n2.5  c q\n3.5 c   q\n')
    assert [cells(column) for column in dataset.features] == [[1.5, 2.5, 3.5], ["a b", "c", "c"]]
    for lines in (["31 Jan 2024"] * 3, ["1 234 567"] * 3, ["12 High Street", "3 Old Mill Lane", "4 New Road"]):
        assert len(bound("\n".join(["a b c", *lines]), Input("a b c", "category"))) == 3
    assert "--separator space" in refusal(bound, "x z y\na b c\n", TEXT)


def test_row_names_with_no_header_cell_are_named_as_the_cause():
    assert "row names" in refusal(typed, "x,y\nr1,5,a\nr2,6,b\n")


def test_invisible_letters_and_spaces_at_the_ends_go_together():
    assert column_of(["a \u200b \ufeff", "\u200b a", "a"]).levels == ("a",)


def test_one_column_of_decimal_commas():
    assert bound("x\n1,5\n2,25\n", NUMBER) == [1.5, 2.25]


def test_the_header_row_and_separator_can_be_given():
    assert bound("1,a\n2,b\n", Input("x0", "number"), header_row=0) == [1, 2]
    assert bound("made,today\nx,y\n1,a\n", NUMBER, header_row=2) == [1]
    assert bound('y   x\n"a b"  1\n  c 2\n', NUMBER, separator="space") == [1, 2]
    assert "line 9" in refusal(bound, "x\n1\n", NUMBER, header_row=9)


@pytest.mark.parametrize(
    "options",
    [{"separator": ";;"}, {"encoding": "klingon"}, {"encoding": "zip"}, {"types": "x=text"}, {"date_order": "dym"}],
)
def test_bad_options(options):
    assert next(iter(options.values())).split("=")[-1] in refusal(ReadOptions, **options)


def test_paths_that_are_no_table(tmp_path):
    assert "no such file" in refusal(typed, tmp_path / "absent.csv")
    assert "no Parquet" in refusal(typed, tmp_path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[gzip.compress(b"x,y\n1,a\n")]).start()
    assert bound(pipe, NUMBER) == [1]


def test_limits():
    assert f"{MOST_COLUMNS:,}" in refusal(typed, ",".join(f"c{n}" for n in range(MOST_COLUMNS + 1)) + "\n")
    assert "16 MB" in refusal(typed, gzip.compress(b"x,y\n" + b"a" * 2 * LONGEST_ROW, 1))
    assert "16 MB" in refusal(typed, b'x,y\n"' + b"a" * 999 + (b"\n" + b"a" * 999) * (LONGEST_ROW // 900))
    assert f"{MOST_CLASSES:,}" in refusal(typed, {"y": [f"c{n}" for n in range(MOST_CLASSES + 1)]})


def test_a_stray_cell_in_the_far_corner_of_a_sheet():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(file := io.BytesIO())
    assert "stray cells" in refusal(typed, file.getvalue())


def test_a_url_is_refused_without_showing_its_password():
    message = refusal(training_data, "postgresql://ann:SECRET@localhost/db", "y")
    assert "URL" in message and "SECRET" not in message


def test_short_rows_under_a_wide_header_cannot_fill_the_memory():
    assert "far shorter" in refusal(typed, ",".join(f"c{n}" for n in range(5000)) + "\n" + "1,2\n" * 200_000)


def test_nor_can_sparse_records():
    records = "".join(f'{{"k{n % 5000}":1}}\n' for n in range(10_000))
    assert "too few keys" in refusal(typed, records)
    assert bound(records, Input("k1", "number"))[:2] == [None, 1]
    attributes = "".join(f"@attribute a{n} numeric\n" for n in range(5000))
    assert "too sparse" in refusal(typed, f"@relation r\n{attributes}@data\n" + "{5 1}\n" * 10_000)


def test_endless_keys_and_classes_are_refused():
    assert "limit of 20,000 columns" in refusal(typed, "".join(f'{{"k{n}":1}}\n' for n in range(20_001)))
    assert "30,000 classes" in refusal(typed, {"y": [f"c{n}" for n in range(30_000)]})


def test_an_empty_row_of_a_workbook_is_never_data():
    book = openpyxl.Workbook()
    for row in [["x", "z"], [1, None], [], [None, 2], [3, 4]]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    assert bound(file.getvalue(), NUMBER) == [1, None, 3]
