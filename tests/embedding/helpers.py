import contextlib

import pyarrow as pa

import rulegen

CHURN = """format 1

input tenure: number
input contract: category {"Month-to-month", "One year", "Two year"}
input `monthly charges`: number missing {-999}
input signup: date
input vip: boolean
input region: category {1, 2, 3}
target churn: category {"no", "yes"}

let lifetime_value = tenure * `monthly charges`

# Agreed with sales: these accounts are never flagged.
keep rule key_accounts:
  if vip or lifetime_value >= 5000
  then "no"  ["no": 40, "yes": 2]

rule r1:
  if contract in {"Month-to-month", "One year"}
  and tenure <= 5
  and (`monthly charges` > 69 or `monthly charges` is missing)
  and signup >= 2024-01-01
  then "yes"  ["no": 131, "yes": 412]

rule r2:
  if region != 2 and contract != "Two year" and tenure != 7
  then "yes"  ["no": 10, "yes": 30]

default "no"  ["no": 3905, "yes": 702]
"""


def one_test(declaration, condition):
    """A model that answers 1 where the condition on `x` is true, 0 where it is false and -1 where it is unknown."""
    return rulegen.parse(
        f"format 1 input x: {declaration} target y: category "
        f"rule holds: if {condition} then 1 rule fails: if not ({condition}) then 0 default -1"
    )


def module_of(model, **options):
    namespace = {"__name__": "emitted"}
    exec(model.emit("python", **options), namespace)
    return namespace


def scored(database, model, columns, /, **options):
    """The result of the emitted SELECT, by column and in the order of the rows."""
    rows = pa.table({"n": range(len(next(iter(columns.values())))), **columns})
    with database.temporary("t", rows):
        return database.fetch(f"SELECT * FROM ({model.emit(database.dialect.name, table='t', **options)}) q ORDER BY n")


@contextlib.contextmanager
def stored(database, sql_type, literals):
    """The table `t`, with a column `x` of an engine's own type."""
    rows = ", ".join(f"({n}, {literal})" for n, literal in enumerate(literals))
    if database.dialect.name == "spark":
        database.run(f"CREATE TEMP VIEW t AS SELECT n, CAST(x AS {sql_type}) AS x FROM VALUES {rows} AS v(n, x)")
    else:
        database.run(f"CREATE TEMPORARY TABLE t (n INTEGER, x {sql_type})")
        database.run(f"INSERT INTO t VALUES {rows}")
    try:
        yield
    finally:
        database.run("DROP VIEW t" if database.dialect.name == "spark" else database.drop.format("t"))
