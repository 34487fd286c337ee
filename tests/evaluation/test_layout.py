import math

import numpy as np

from rulegen.layout import counted, figure, percent, strict_json, table


def test_wide_and_invisible_letters_keep_the_columns_straight():
    assert table(("name", "n"), [("纹理纹", 5), ("a\nb", 12)]).splitlines() == [
        "name     n",
        "纹理纹   5",
        "a\\nb    12",
    ]


def test_only_none_and_all_are_written_as_0_and_100_percent():
    assert list(map(percent, (None, 0, 1e-5, 0.931, 0.99999, 1))) == ["-", "0.0%", "<0.1%", "93.1%", ">99.9%", "100.0%"]


def test_figures():
    assert list(map(figure, (1234567.8, 999.96, 0.049418, -0.0, 1e20))) == [
        "1,234,568",
        "1,000",
        "0.04942",
        "0",
        "1e+20",
    ]
    assert (counted(1, "rule"), counted(2000, "class", "classes")) == ("1 rule", "2,000 classes")


def test_strict_json():
    assert strict_json({"a": (np.array([1.5, math.inf]), np.int64(2), math.nan)}) == {"a": [[1.5, None], 2, None]}
