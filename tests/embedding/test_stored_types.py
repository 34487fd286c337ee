"""The input contract holds whatever type a column is stored as."""

import sys

import pytest

from rulegen.language.contract import fold
from rulegen.language.words import constant_text
from rulegen.sql.databases import QueryError
from tests.embedding.helpers import one_test, scored, stored

NUMBER = "number", "x / 2 > 3.25"
WHOLE = "category {1, 2}", "x = 1"
CODE = 'category {"1", "10"}', 'x in {"1", "10"}'
FLAG = "boolean", "x"
DATE = "date", "x <= 2024-01-31"
TEXT = "category", 'x = "cafe"'
EXACT = "exact category", 'x = "cafe"'

# A test, the engines, a type, and the answer for each stored value: 1 for true, 0 for false and -1 for unknown.
ALL = "sqlite duckdb postgres mysql spark"
CASES = [
    (NUMBER, ALL, "INTEGER", {"7": 1, "6": 0, "NULL": -1}),
    (NUMBER, ALL, "DECIMAL(10, 2)", {"6.51": 1, "6.50": 0}),
    (NUMBER, ALL, "VARCHAR(20)", {"'100'": 1, "' 9 '": 1, "'.5e1'": 0, "''": -1, "'NA'": -1, "'?'": -1}),
    (NUMBER, "duckdb postgres spark", "REAL", {"'NaN'": -1, "'Infinity'": -1, "'-Infinity'": -1, "'7'": 1}),
    (NUMBER, "sqlite", "REAL", {"''": -1, "9e999": -1, "7": 1}),
    (NUMBER, "duckdb", "ENUM('7', '?')", {"'7'": 1, "'?'": -1}),
    (
        ('number missing {"-1", 99, "unknown"}', "x < 100"),
        ALL,
        "VARCHAR(20)",
        {"'-1'": -1, "'99.0'": -1, "'Unknown'": -1, "'5'": 1},
    ),
    (WHOLE, ALL, "FLOAT", {"1.0": 1, "1.5": 0, "2": 0, "NULL": -1}),
    (WHOLE, ALL, "VARCHAR(20)", {"'01'": 1, "'1.0'": 1, "'other'": 0, "'NA'": 0, "' '": -1}),
    (CODE, ALL, "INTEGER", {"1": 1, "2": 0}),
    (CODE, ALL, "FLOAT", {"1.0": 1, "10.0": 1, "1.5": 0, "100": 0}),
    (CODE, ALL, "DECIMAL(10, 2)", {"10": 1, "1.1": 0}),
    (CODE, ALL, "VARCHAR(20)", {"'1'": 1, "'01'": 0, "'1.0'": 0, "'x'": 0}),
    (CODE, "duckdb postgres spark", "FLOAT", {"'NaN'": -1, "'1'": 1}),
    (FLAG, ALL, "BOOLEAN", {"TRUE": 1, "FALSE": 0, "NULL": -1}),
    (FLAG, ALL, "INTEGER", {"1": 1, "0": 0}),
    (FLAG, ALL, "FLOAT", {"1.0": 1, "0.0": 0}),
    (FLAG, ALL, "VARCHAR(20)", {"'TRUE'": 1, "'true'": 1, "'1'": 1, "' No'": 0, "''": -1}),
    (FLAG, "mysql", "BIT(1)", {"1": 1, "0": 0}),
    (DATE, ALL, "TIMESTAMP", {"'2024-01-31 23:59:59'": 1, "'2024-02-01 00:00:00'": 0}),
    (DATE, ALL, "VARCHAR(40)", {"'2024-01-31T23:30:00-05:00'": 1, "'2024-02-01T00:30:00+05:00'": 0, "'n/a'": -1}),
    (DATE, "duckdb postgres", "DATE", {"'infinity'": -1}),
    (DATE, "mysql", "VARCHAR(20)", {"'0000-00-00'": -1}),
    (("date missing {1900-01-01}", "x < 2000-01-01"), ALL, "DATE", {"'1900-01-01'": -1, "'1900-01-02'": 1}),
    (TEXT, ALL, "VARCHAR(20)", {"' CAFE '": 1, "'café'": 0, "'cafe\u00a0'": 0, "'NA'": 0, "'  '": -1}),
    (TEXT, "duckdb", "VARCHAR COLLATE NOACCENT", {"'café'": 0, "'Cafe'": 1}),
    (TEXT, "duckdb mysql", "ENUM('Cafe', 'tea')", {"'Cafe'": 1, "'tea'": 0}),
    (("category", 'x = "café"'), "mysql", "VARCHAR(20) CHARACTER SET latin1", {"'CAFÉ'": 1, "'cafe'": 0}),
    (EXACT, ALL, "VARCHAR(20)", {"'cafe'": 1, "'Cafe'": 0, "'cafe '": 0, "' '": -1}),
    (EXACT, "sqlite duckdb", "VARCHAR COLLATE NOCASE", {"'cafe'": 1, "'CAFE'": 0}),
    (EXACT, "spark", "STRING COLLATE UTF8_LCASE", {"'cafe'": 1, "'CAFE'": 0}),
]


def answers(database, test, sql_type, literals):
    with stored(database, sql_type, literals):
        sql = one_test(*test).emit(database.dialect.name, table="t")
        return database.fetch(f"SELECT prediction FROM ({sql}) q ORDER BY n")["prediction"]


@pytest.mark.parametrize(
    ("name", "test", "sql_type", "expected"),
    [
        pytest.param(name, test, kind, cells, id=f"{name}-{test[0]}-{kind}")
        for test, names, kind, cells in CASES
        for name in names.split()
    ],
)
def test_a_stored_type_gives_the_answer_of_the_contract(engine, name, test, sql_type, expected):
    assert answers(engine(name), test, sql_type, expected) == list(expected.values())


@pytest.mark.parametrize(
    ("test", "junk"), [(NUMBER, "about 12"), (NUMBER, "1_000"), (NUMBER, "72f"), (FLAG, "maybe"), (DATE, "01/02/2024")]
)
def test_unreadable_text_is_an_error_or_else_missing(database, test, junk):
    if database.dialect.name in ("sqlite", "mysql"):
        assert answers(database, test, "VARCHAR(20)", [f"'{junk}'"]) == [-1]
    else:
        with pytest.raises(QueryError, match=f"x is not .*{junk}"):
            answers(database, test, "VARCHAR(20)", [f"'{junk}'"])


@pytest.mark.parametrize("last", [0x2FF, sys.maxunicode])
def test_every_capital_is_lowered(database, last):
    capitals = [chr(code) for code in range(0x41, last + 1) if fold(chr(code)) not in ("", chr(code))]
    capitals = [letter for letter in capitals if letter < "\u0590" or letter in "\u212a\u1e9e\U00010400"]
    if not database.dialect.translate:
        capitals = capitals[::5]
    model = one_test("category", f"x in {{{', '.join(constant_text(f'a{fold(letter)}') for letter in capitals)}}}")
    assert set(scored(database, model, {"x": [f"A{letter}" for letter in capitals]})["prediction"]) == {1}


def test_the_sql_names_every_capital_of_the_letters_that_a_rule_uses():
    capitals = [letter for letter in map(chr, range(0x80, 0x20000)) if fold(letter) != letter]
    sql = one_test("category", f"x = {constant_text(fold(''.join(capitals)))}").emit("postgres")
    assert [letter for letter in capitals if letter not in sql] == []


def test_a_final_sigma_stays_a_letter_of_its_own(database):
    model = one_test("category", 'x = "οδος"')
    assert scored(database, model, {"x": ["ΟΔΟΣ", "Οδος"]})["prediction"] == [0, 1]
