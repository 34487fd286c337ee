"""Times the engine and the emitted code against their nearest alternatives, on rules learned from one table.

usage: python -m benchmarks.embedding TABLE.csv TARGET [ROWS]

The table is resampled to ROWS rows (default 1,000,000). PostgreSQL is timed if RULEGEN_TEST_POSTGRES names a server,
as it does after `source .ci/servers`.
"""

import sys
import time

import pandas as pd
import pyarrow as pa
from sklearn.tree import DecisionTreeClassifier

import rulegen
from rulegen.language.program import input_type
from rulegen.layout import figure
from rulegen.sql.conditions import Conditions
from tests.embedding.engines import opened, why_absent

TRAINING_ROWS = 100_000
SINGLE_ROWS = 2_000


def side_by_side(*jobs, repeats=3):
    """The best time of each job, taking turns."""
    best = [float("inf")] * len(jobs)
    for _ in range(repeats):
        for at, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[at] = min(best[at], time.perf_counter() - start)
    return best


def plain_case(model, dialect):
    """The rules as one would write them by hand: bare columns, with lower() around text."""
    names = {item.name: dialect.identifier(item.name) for item in model.program.used_inputs}
    names |= {
        item.name: f"lower({names[item.name]})"
        for item in model.program.used_inputs
        if input_type(item) == "text" and not item.exact
    }
    conditions = Conditions(dialect, model.program, names)
    tests = (" ".join(conditions.clauses(condition)) for condition in model.program.conditions)
    outcomes = (dialect.literal(rule.outcome) for rule in model.rules.rules)
    branches = " ".join(f"WHEN {test} THEN {outcome}" for test, outcome in zip(tests, outcomes, strict=True))
    return f"SELECT *, CASE {branches} ELSE {dialect.literal(model.rules.default.outcome)} END AS prediction FROM t"


def engine_against_duckdb(model, frame):
    """The engine gives a numpy array. DuckDB is timed giving the same, and giving Arrow, which is quicker for it."""
    with opened("duckdb") as database:
        database.connection.register("t", frame)
        query = f"SELECT prediction FROM ({model.emit('duckdb', table='t')})"
        jobs = lambda: database.connection.sql(query).fetchnumpy(), lambda: database.read(query)
        return side_by_side(lambda: model.predict(frame), *jobs, repeats=7)


def sql_against_plain_case(model, frame, target):
    with opened(target) as database:
        columns = pa.Table.from_pandas(frame[[item.name for item in model.program.used_inputs]], preserve_index=False)
        schema = pa.schema(
            (f.name, pa.string() if pa.types.is_large_string(f.type) else f.type) for f in columns.schema
        )
        with database.temporary("t", columns.cast(schema)):
            database.run("ANALYZE t")
            queries = model.emit(target, table="t"), plain_case(model, database.dialect)
            counts = [f"SELECT prediction, count(*) AS n FROM ({query}) AS q GROUP BY 1" for query in queries]
            return side_by_side(*(lambda query=query: database.fetch(query) for query in counts))


def python_against_sklearn(model, frame, target):
    """scikit-learn gets its quickest input, a row already encoded as an array. Ours gets the raw mapping."""
    module = {"__name__": "emitted"}
    exec(model.emit("python"), module)
    sample = frame.head(SINGLE_ROWS)
    features = sample.drop(columns=target).apply(lambda c: c if pd.api.types.is_numeric_dtype(c) else c.factorize()[0])
    matrix = features.to_numpy("float32")
    tree = DecisionTreeClassifier(max_leaf_nodes=model.n_rules + 2, random_state=0).fit(matrix, sample[target])
    rows, arrays = sample.to_dict("records"), [row[None] for row in matrix]
    times = side_by_side(lambda: list(map(module["predict"], rows)), lambda: list(map(tree.predict, arrays)), repeats=7)
    return [seconds / len(rows) for seconds in times]


def main(path, target, n_rows="1000000"):
    table = pd.read_csv(path)
    model = rulegen.learn(table.head(TRAINING_ROWS), target=target)
    frame = table.sample(int(n_rows), replace=len(table) < int(n_rows), random_state=0).reset_index(drop=True)
    print(f"{len(frame):,} rows, {model.n_rules} rules, {model.n_conditions} conditions\n")
    print("| Ours | Against | Ours | Theirs | Ours / theirs |\n|---|---|---:|---:|---:|")

    def report(ours, theirs, times, unit="ms", scale=1e3):
        cells = [f"{figure(seconds * scale, 3)} {unit}" for seconds in times]
        print(f"| {ours} | {theirs} | {cells[0]} | {cells[1]} | {times[0] / times[1]:.2g} |", flush=True)

    engine, to_numpy, to_arrow = engine_against_duckdb(model, frame)
    report("`Model.predict`", "Our SQL in DuckDB on the frame, to numpy", (engine, to_numpy))
    report("`Model.predict`", "The same, to Arrow", (engine, to_arrow))
    seconds = python_against_sklearn(model, frame, target)
    report("Emitted Python, one row", "scikit-learn's `predict`", seconds, "µs", 1e6)
    for name, title in ("duckdb", "DuckDB"), ("postgres", "PostgreSQL"):
        if not why_absent(name):
            report(f"Emitted SQL on {title}", "A plain CASE", sql_against_plain_case(model, frame, name))


if __name__ == "__main__":
    main(*sys.argv[1:])
