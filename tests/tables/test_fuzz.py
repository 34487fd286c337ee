"""Whatever the bytes, the reader gives a table or one of our errors; and a well-formed file reads back exactly."""

import contextlib
import csv
import io

from hypothesis import given, settings
from hypothesis import strategies as st

from rulegen.errors import RulegenError
from rulegen.language.ruleset import Input
from rulegen.tables.scoring import labelled
from tests.tables.helpers import bound, contents, source_of, typed
from tests.tables.test_resaved import FORMS

PIECES = [
    *(bytes([byte]) for byte in b',,,;\t|""\n\n\n\r .-%$(){}[]\\\'\0\xff\xe9aAxy019'),
    *(b"1,5 1.234 1e999 01/02/2024 2024-01-31 Total NA true sep=; @data \xef\xbb\xbf \xc2\xa0 \xff\xfe".split(b" ")),
]
NOISE = st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join)
FILES = [form.encode() if isinstance(form, str) else form for form in FORMS.values() if isinstance(form, str | bytes)]


@st.composite
def damaged(draw):
    content = draw(st.sampled_from(FILES))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(content)))
        content = content[:start] + draw(NOISE) + content[start + draw(st.sampled_from([0, 1, 9, 9999])) :]
    return content


@settings(max_examples=400)
@given(NOISE | NOISE.map(b"x,y\n".__add__) | damaged())
def test_what_learning_accepts_scoring_reads_alike(content):
    with contextlib.suppress(RulegenError):
        bound(content, Input("x", "number"))
    try:
        dataset = typed(content)
    except RulegenError:
        return
    again = labelled(source_of(content), [column.input for column in dataset.features], dataset.target.input)
    assert contents(again) == contents(dataset)


@settings(max_examples=200)
@given(
    st.lists(st.text('ab,;|\t"\n é#', max_size=40).map("v{}v".format), min_size=1, max_size=40),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_cells_read_back_across_block_boundaries(small_blocks, values, separator, quoting):
    rows = [["n", "x"], *enumerate(values)]
    csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerows(rows)
    assert bound(text.getvalue(), Input("x", "category", exact=True)) == values
