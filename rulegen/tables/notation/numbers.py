"""Numbers as people write them: decimal commas, thousands separators, currency and percent signs."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.language.contract import NUMBER_PATTERN
from rulegen.tables.arrays import Floats, Mask, floats, has_bytes, mask

_SPACE = "[ \u00a0\u202f\u2009]"
_CURRENCY = "(?:(?:US|R|A|C|CA|AU|NZ|HK)?[$]|[€£¥￥₹₩₽₺₪฿元円]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|kr[.]?|zł|Kč)"
_SAME_CURRENCY = (
    "$ US$ USD",
    "C$ CA$ CAD",
    "A$ AU$ AUD",
    "€ EUR",
    "£ GBP",
    "₹ INR",
    "kr kr.",
    "¥ ￥ 円 JPY",
    "¥ ￥ 元 CNY",
)
_NO_MONEY = f"{_CURRENCY}{_SPACE}*-|-{_SPACE}*{_CURRENCY}"  # zero, in the accounting format of spreadsheets


def _pattern(decimal: str, group: str) -> str:
    """Both Python and Arrow's RE2 read this syntax."""
    grouped = f"[1-9][0-9]{{0,2}}(?:(?:[{group}'’]|{_SPACE})[0-9]{{3}})+"
    lakhs = "[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}|" if group == "," else ""  # 12,34,567
    digits = f"(?:(?:{lakhs}{grouped}|[0-9]+)(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    sign, money = "[-+−–]", f"{_CURRENCY}{_SPACE}*"
    amount = f"{digits}(?:{_SPACE}*(?:%|{_CURRENCY}))?"
    negative = f"[(](?:{money})?{amount}[)]|{money}[(]{amount}[)]|{digits}-"  # as accountants write it
    return f"^(?:(?:{sign}?(?:{money})?|{money}{sign}){amount}|{negative}|{_NO_MONEY})$"


_FROM_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－％", "0123456789.,-%")
PLAIN = re.compile(f"(?>{NUMBER_PATTERN})")  # atomic, or a long run of digits would take quadratic time
PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
_COMPILED = {mark: re.compile(pattern) for mark, pattern in PATTERNS.items()}


def marks_of(text: str) -> list[str]:
    """The decimal marks under which this text is a number."""
    text = text if text.isascii() else text.translate(_FROM_FULL_WIDTH)
    return [mark for mark, pattern in _COMPILED.items() if pattern.match(text.strip())]


def with_ascii_digits(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """East Asian keyboards type full-width digits. Other texts are left alone, lest 10² become 102."""
    if not has_bytes(texts, "０".encode()[:1]):
        return texts
    return pc.if_else(pc.match_substring_regex(texts, "[０-９]"), pc.utf8_normalize(texts, "NFKC"), texts)


def plain_numbers(texts: pa.ChunkedArray, mark: str) -> Floats | None:
    """The quick way, for a column of nothing but bare numbers."""
    if mark == "comma":
        if has_bytes(texts, b"."):
            return None
        texts = pa.chunked_array(map(_with_points, texts.chunks), texts.type)
    try:
        texts[:16].cast(pa.float64())  # a cast that fails is slow, so let it fail early
        values = floats(texts)
    except pa.ArrowInvalid:
        return None
    has_words = np.count_nonzero(np.isnan(values)) > texts.null_count
    return None if has_words and has_bytes(texts, b"(") else values  # Arrow takes "nan(1)" for NaN


def _with_points(texts: pa.Array) -> pa.Array:
    """Each text keeps its length, so only the letters have to be copied."""
    valid, offsets, data = texts.buffers()
    letters = np.frombuffer(data or b"", np.uint8)
    changed = letters + (letters == ord(",")) * np.uint8(ord(".") - ord(","))
    return pa.Array.from_buffers(texts.type, len(texts), [valid, offsets, pa.py_buffer(changed)], offset=texts.offset)


def spelled_numbers(texts: pa.ChunkedArray, mark: str) -> tuple[Floats, Mask]:
    """The values of trimmed texts, and which of the texts are numbers."""
    valid = pc.match_substring_regex(texts, PATTERNS[mark])
    texts = pc.if_else(valid, texts, None)
    bare = pc.replace_substring(texts, "," if mark == "point" else ".", "")
    if (values := plain_numbers(bare, mark)) is not None:
        return values, mask(valid)
    bare = pc.replace_substring_regex(bare, "^[^0-9]+$", "0")
    bare = pc.replace_substring_regex(bare, "^[^0-9.,]+|[^0-9]+$|[^-+0-9eE.,]", "")
    bare = pc.replace_substring(bare, ",", ".")
    percent = pc.and_(pc.match_substring(texts, "%"), pc.invert(pc.match_substring(bare, "e", ignore_case=True)))
    # Shifting the decimal point in the text gives exactly the number that was shown as a percentage.
    bare = pc.if_else(percent, pc.replace_substring_regex(bare, "(.)$", r"\1e-2", max_replacements=1), bare)
    values = floats(pc.if_else(pc.match_substring_regex(bare, f"^{NUMBER_PATTERN}$"), bare, None))
    negative = mask(pc.match_substring_regex(texts, "^[^0-9]*[-−–(]|-$"))
    return np.where(negative, 0 - values, values), mask(valid)


def bare_percentage(texts: pa.ChunkedArray, values: Floats) -> int | None:
    """The first number that seems to have lost its percent sign, as 45 among 30% and 52%, unlike 0.45."""
    has_sign, sizes = mask(pc.match_substring(texts, "%")), np.abs(values)
    usual = np.median(signed) if len(signed := sizes[has_sign & (sizes > 0)]) else np.inf
    is_bare = ~has_sign & (sizes > 0)
    # Where most cells are bare, they may be fractions of any size beside one that was formatted differently.
    most = max(10 * float(usual), float(len(signed) <= np.count_nonzero(is_bare)))
    return int((is_bare & (sizes > most)).argmax()) if is_bare.any() and np.median(sizes[is_bare]) > most else None


def is_currency(text: str) -> bool:
    return re.fullmatch(_CURRENCY, text) is not None


def has_currency(text: str) -> bool:
    return re.search(_CURRENCY, text) is not None


def same_currency(first: str, second: str) -> bool:
    return first == second or any({first, second} <= set(signs.split()) for signs in _SAME_CURRENCY)


def has_uneven_zeros(texts: pa.ChunkedArray) -> bool:
    """As in 1.100 and 950. If the point were decimal, the first would have lost its zeros or the second kept some."""
    return all(mask(pc.match_substring_regex(texts, form)).any() for form in ("[.][0-9][0-9]0", "^[^.1-9]*[1-9][^.]*$"))


def currencies(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """The currency sign in each text, or null."""
    return pc.struct_field(pc.extract_regex(texts, f"(?P<sign>{_CURRENCY})"), "sign")


def evidence(texts: pa.ChunkedArray) -> tuple[dict[str, int], Mask]:
    """How many trimmed texts are numbers under only one of the marks, and which have a different value under each."""
    point, comma = (mask(pc.match_substring_regex(texts, pattern)) for pattern in PATTERNS.values())
    marked = mask(pc.match_substring_regex(texts, "[0-9][.,][0-9]"))
    return {"point": int((point & ~comma).sum()), "comma": int((comma & ~point).sum())}, point & comma & marked
