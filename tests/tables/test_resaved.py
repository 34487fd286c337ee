"""One table, saved in every way that people save tables, must read as the clean file does."""

import bz2
import csv
import datetime
import gzip
import io
import json
import lzma
import unicodedata
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rulegen.tables.scoring import labelled
from tests.tables.helpers import cells, contents, noted, source_of, typed

NAMES = ["city", "amount", "share", "day", "vip", "visits", "churn"]
CITIES = ["São Paulo", "Zürich", "New York, NY", 'The "Hub"', "L’Aquila"]
ROWS = [
    [
        CITIES[n % 5] if n != 7 else None,
        round((n - 9) * 731.27, 2) if n != 4 else None,
        n * 7 % 40 / 200,
        datetime.date(2023, 12, 1) + datetime.timedelta(n * 11),
        n % 3 == 0,
        n * 370 % 4000,
        "yes" if n % 4 else "no",
    ]
    for n in range(30)
]


def saved(separator=",", quoting=csv.QUOTE_MINIMAL, header=NAMES, **formats):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerow(header)
    for row in ROWS:
        writer.writerow("" if v is None else formats.get(name, str)(v) for name, v in zip(NAMES, row, strict=True))
    return text.getvalue()


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def zipped(raw):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("table.csv", raw)
    return archive.getvalue()


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def workbook(above=(), below=(), cover=False, indent=0):
    book = openpyxl.Workbook()
    if cover:
        book.active.append(["Exported for the board"])
    sheet = book.create_sheet("Data") if cover else book.active
    for row in [*above, NAMES, *ROWS, *below]:
        sheet.append([None] * indent + list(row))
    return written(book.save)


def arff():
    kinds = ["string", "numeric", "REAL", 'date "yyyy-MM-dd"', "{TRUE, FALSE}", "integer", "{yes,no}"]
    rows = (["?" if v is None else f"'{v}'" if isinstance(v, str) else str(v) for v in row] for row in ROWS)
    attributes = (f"@ATTRIBUTE {name} {kind}" for name, kind in zip(NAMES, kinds, strict=True))
    return "\n".join(["% a comment", "@relation r", *attributes, "", "@data", *map(", ".join, rows), "% the end"])


CLEAN = saved()
HEADER, BODY = CLEAN.split("\n", 1)
FRAME = pd.DataFrame(ROWS, columns=NAMES)
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
TOTALS = ["Total", 120659.55, 2.775, "", "", 56950, ""]
FORMS = {
    "semicolons": saved(";"),
    "tabs": saved("\t"),
    "bars": saved("|"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "spaces after commas": saved("|", csv.QUOTE_NONNUMERIC).replace("|", ", "),
    "a comma at each end": CLEAN.replace("\n", ",\n"),
    "a comma at the end of data rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "separator hint": "sep=;\n" + saved(";"),
    "decimal commas": saved(";", amount=german, share=german, visits=german),
    "quoted decimal commas": saved(amount=german, share=german, visits=german),
    "thousands": saved(amount="{:,}".format, visits="{:,}".format),
    "spaced thousands": saved(";", amount=lambda v: german(v).replace(".", "\u202f"), share=german),
    "Swiss thousands": saved(";", amount=lambda v: f"CHF {v:,}".replace(",", "'")),
    "dollars": saved(amount=lambda v: f"{'-' * (v < 0)}${abs(v):,.2f}"),
    "accounting": saved(amount=lambda v: f"(${-v:,.2f})" if v < 0 else f" ${v:,.2f} "),
    "euros": saved(";", amount=lambda v: f"{german(v)}\u00a0€", share=lambda v: german(round(100 * v, 1)) + " %"),
    "minus signs": saved(amount=lambda v: str(v).replace("-", "−")),
    "percent": saved(share="{:.1%}".format),
    "exponents": saved(amount="{:.8E}".format),
    "day first": saved(day="{:%d/%m/%Y}".format),
    "month first": saved(day=lambda d: f"{d.month}/{d.day}/{d:%y} 11:59 PM"),
    "dotted dates": saved(day="{:%d.%m.%Y}".format),
    "month names": saved(day="{:%A, %B %d, %Y}".format),
    "short month names": saved(day="{:%d-%b-%y}".format),
    "Chinese dates": saved(day=lambda d: f"{d.year}年{d.month}月{d.day}日"),
    "timestamps": saved(day="{}T23:30:00.5-08:00".format),
    "upper-case booleans": saved(vip=lambda v: str(v).upper()),
    "padded cells": saved(city=" {}\u00a0".format, visits=" {} ".format, header=[f"{name} " for name in NAMES]),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Customers, by city\n\n" + CLEAN,
    "padded title": "Report,,,,,,\n,,,,,,\n" + CLEAN,
    "title above semicolons": "Kunden, 2024\n" + saved(";", amount=german, share=german),
    "comments": "# Exported: 2024-01-01\n# By: sales, north, east, west\n" + CLEAN,
    "units": HEADER + "\n,EUR,%,,,-,\n" + BODY,
    "empty rows": CLEAN.replace(",no\n", ",no\n,,,,,,\n\n  \n"),
    "totals": CLEAN + ",".join(map(str, TOTALS)) + "\n",
    "totals and a footnote": CLEAN + "\nGrand Total,120659.55\nSource: sales\n",
    "totals with no label": CLEAN + f",{FRAME.amount.sum():.0f},,,,,\n",
    "a longer label": CLEAN + "Total (30 rows),120659.55,,,,,\n",
    "a repeated header": CLEAN.replace(",no\n", f",no\n{HEADER}\n", 1),
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped(CLEAN),
    "Excel": workbook(),
    "Excel as a report": workbook(above=[["Report"], []], below=[[], TOTALS], cover=True, indent=1),
    "Parquet": written(FRAME.set_axis([f"r{n}" for n in range(30)]).to_parquet),
    "Feather": written(FRAME.to_feather),
    "JSON Lines": "\n".join(json.dumps(record, default=str) for record in RECORDS),
    "JSON": json.dumps(RECORDS, default=str, indent=2),
    "ARFF": arff(),
    "pandas": FRAME,
    "pandas from the file": pd.read_csv(io.StringIO(CLEAN)),
    "pandas as text": pd.read_csv(io.StringIO(CLEAN), dtype=str),
    "pandas objects": FRAME.astype(object),
    "pandas nullable": FRAME.convert_dtypes(),
    "pandas on Arrow": pd.read_csv(io.StringIO(CLEAN), dtype_backend="pyarrow"),
    "pandas categorical": FRAME.astype({"city": pd.CategoricalDtype(["unused", *CITIES]), "churn": "category"}),
    "pandas timestamps": FRAME.assign(day=pd.to_datetime(FRAME.day).dt.tz_localize("Asia/Tokyo")),
    "Polars": pl.DataFrame(RECORDS),
    "Polars categorical": pl.DataFrame(RECORDS).with_columns(pl.col("city").cast(pl.Categorical)),
    "Arrow": pa.Table.from_pylist(RECORDS),
    "records": RECORDS,
    "lists": {name: [row[at] for row in ROWS] for at, name in enumerate(NAMES)},
    "a structured array": FRAME.to_records(index=False),
}


def test_the_clean_file_holds_the_values_that_were_saved():
    dataset = typed(CLEAN)
    assert [list(row) for row in zip(*map(cells, (*dataset.features, dataset.target)), strict=True)] == ROWS
    assert [column.kind for column in dataset.features] == ["category", "number", "number", "date", "boolean", "number"]


@pytest.mark.parametrize("form", FORMS)
def test_learning_sees_the_clean_table(form):
    assert contents(typed(FORMS[form])) == contents(typed(CLEAN))


@pytest.mark.parametrize("form", FORMS)
def test_scoring_sees_the_clean_table(form):
    clean = typed(CLEAN)
    inputs = [column.input for column in clean.features]
    assert contents(labelled(source_of(FORMS[form]), inputs, clean.target.input)) == contents(clean)


@pytest.mark.parametrize("form", [name for name, content in FORMS.items() if isinstance(content, str | bytes)])
def test_the_size_of_the_blocks_makes_no_difference(form, small_blocks):
    assert contents(typed(FORMS[form])) == contents(typed(FRAME))


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("semicolons", "separated by semicolons"),
        ("decimal commas", "decimal commas"),
        ("percent", "50% is 0.5"),
        ("month first", "month before the day"),
        ("padded title", "header is on line 3"),
        ("units", "units or dashes on line 2"),
        ("empty rows", "24 empty rows"),
        ("totals", '"Total" on line 32'),
        ("a repeated header", "1 repeat of the header"),
        ("cp1252", "as cp1252"),
        ("Excel as a report", "the sheet `Data`"),
    ],
)
def test_every_choice_is_reported(form, note):
    assert noted(typed(FORMS[form]), note)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_chinese_text(encoding):
    dataset = typed("色泽,好瓜\n青绿,是\n乌黑,否\n".encode(encoding), "好瓜")
    assert cells(dataset.table.columns["色泽"]) == ["青绿", "乌黑"]


@pytest.mark.parametrize("word", ["größe;äöü", "ß¿¡±", "é", "€12", "😀İΣ"])
def test_valid_utf8_is_never_taken_for_another_encoding(word):
    assert cells(typed(f'x,y\n"{word}",a\n', types={"x": "category"}).features[0]) == [word]


def test_an_encoding_can_be_named():
    assert cells(typed("x,y\nМосква,a\n".encode("cp1251"), encoding="cp1251").features[0]) == ["Москва"]


def test_a_letter_beyond_ascii_may_first_appear_late(small_blocks):
    dataset = typed(("x,y\n" + "Bern,a\n" * 200 + "Zürich,b\n").encode("cp1252"))
    assert dataset.features[0].levels == ("Bern", "Zürich")


def test_a_folder_of_partitioned_parquet(tmp_path):
    FRAME.sort_values("churn").to_parquet(tmp_path / "parts", partition_cols=["churn"], index=False)
    assert contents(typed(tmp_path / "parts")) == contents(typed(FRAME.sort_values("churn")))


def test_an_array_names_its_columns_by_position():
    dataset = typed(np.array([[1.5, 2, 0], [np.nan, 4, 1]]))
    assert [(column.name, cells(column)) for column in dataset.features] == [("x0", [1.5, None]), ("x1", [2, 4])]
    assert dataset.target.levels == (0, 1)


def test_sparse_arff_and_numbered_nominals():
    dataset = typed(
        "@relation r\n@attribute 'a b' {3,5}\n@attribute n real\n@attribute c {p,q}\n@data\n{1 2}\n{0 5, 2 q}"
    )
    assert [(c.name, c.kind, cells(c)) for c in dataset.features] == [
        ("a b", "category", [3, 5]),
        ("n", "number", [2, 0]),
    ]
    assert cells(dataset.target) == ["p", "q"]


def test_json_records_may_change_their_keys_and_types(small_blocks):
    rows = [{"x": 1, "y": "a"}] * 50 + [{"x": 2.5, "y": "a"}] * 50 + [{"x": "NA", "y": "b", "late": True}]
    dataset = typed("\n".join(map(json.dumps, rows)), "y")
    assert cells(dataset.table.columns["x"]) == [1] * 50 + [2.5] * 50 + [None]
    assert cells(dataset.table.columns["late"]) == [None] * 100 + [True]


def test_json_read_by_arrow_keeps_the_day_and_every_key(small_blocks):
    rows = [{"t": "2024-01-31T23:30:00-08:00", "n": n, "y": "a"} for n in range(40)]
    rows[20] = {"y": "b", "n": 0.5, "extra": 1}
    columns = typed("\n".join(map(json.dumps, rows)), "y").table.columns
    assert set(cells(columns["t"])) == {datetime.date(2024, 1, 31), None}
    assert cells(columns["n"])[19:22] == [19, 0.5, 21] and cells(columns["extra"])[19:22] == [None, 1, None]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
@pytest.mark.parametrize("shift", range(3))
def test_a_block_may_end_within_a_letter(encoding, shift, small_blocks):
    text = "x" + "x" * shift + ",y\n" + "北京市朝阳区,是\n" * 50
    assert typed(text.encode(encoding)).features[0].levels == ("北京市朝阳区",)


def test_a_merged_cell_holds_for_each_of_its_rows():
    book = openpyxl.Workbook()
    for row in [["region", "y"], ["north", 1], [None, 2], ["south", 1], [None, 2]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    assert cells(typed(written(book.save)).features[0]) == ["north", "north", "south", None]
