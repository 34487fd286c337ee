import io

import pytest

from rulegen.errors import RulegenError
from rulegen.tables.options import ReadOptions
from rulegen.tables.scoring import bind
from rulegen.tables.training import training_data


def source_of(content):
    """Text and bytes stand for a file with that content."""
    content = content.encode() if isinstance(content, str) else content
    return io.BytesIO(content) if isinstance(content, bytes) else content


def typed(content, target=None, task=None, ignore=(), weights=None, declared=(), **reading):
    return training_data(
        source_of(content),
        target,
        task=task,
        ignore=ignore,
        weights=weights,
        declared=declared,
        options=ReadOptions(**reading),
    )


def cells(column):
    return [column.value(row) for row in range(len(column.data))]


def contents(dataset):
    """All that a learner can see."""
    return [(column.input, cells(column)) for column in (*dataset.features, dataset.target)]


def bound(content, wanted, **reading):
    return cells(bind(source_of(content), [wanted], ReadOptions(**reading)).columns[wanted.name])


def csv_of(values, separator=","):
    """A file with these cells in a column `x`, beside a target."""
    return f"x{separator}y\n" + "".join(f'"{value}"{separator}{"ab"[row % 2]}\n' for row, value in enumerate(values))


def column_of(values, separator=",", **options):
    return typed(csv_of(values, separator), **options).table.columns["x"]


def noted(dataset, words):
    return any(words in note for note in dataset.table.notes)


def refusal(function, *arguments, **keywords):
    with pytest.raises(RulegenError) as caught:
        function(*arguments, **keywords)
    return str(caught.value)
