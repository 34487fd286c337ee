"""Names a syntax error in the writer's terms, and suggests the fix."""

import re
import unicodedata

from rulegen.errors import closest
from rulegen.language.expressions import Span
from rulegen.language.words import KEYWORDS, Mistake, is_keyword
from rulegen.layout import listed

_QUOTES = 'write text in straight double quotes, as in "yes"'

# The text before the place where parsing stopped, the text from there on, the message and the advice.
_KNOWN = (
    ("", "[“”„‘’«»]", "curly quotes cannot enclose text", f"{_QUOTES}; a word processor may have replaced them"),
    ("", "'", "single quotes cannot enclose text", _QUOTES),
    ("", r'"(?:[^"\\\r\n]++|\\.)*+(?![^\r\n])', "this text has no closing quote", 'end it with " on the same line'),
    ("", "`(?=[^`]*$)", "this name has no closing backtick", "end it with `"),
    ("=", "=", "`==` is not an operator", "write `=`"),
    ("<", ">", "`<>` is not an operator", "write `!=`"),
    ("=", "[<>]", "this operator is reversed", "write `<=` or `>=`"),
    ("", "[≤≥≠]", "this symbol is not an operator", "write `<=`, `>=` or `!=`"),
    ("", "[−–—]", "this dash is not a minus sign", "write `-`"),
    ("", "&&?", "`&` is not an operator", "write `and`"),
    ("", r"\|\|?", "`|` is not an operator", "write `or`"),
    ("", "!(?!=)", "`!` is not an operator", "write `not`"),
    ("[0-9]", ",[0-9]", "a number cannot hold a comma", "write 1000 for a thousand, and 1.5 for one and a half"),
    ("", "[%$€£]", "a number cannot have a unit", "write the plain number, as the column holds it"),
    (r"\{\s*", r"\}", "a set cannot be empty", "list at least one value, or delete the test"),
    (r",\s*", r"[}\]]", "nothing follows the last comma", "delete the comma"),
    (r"\bin\s*", r"[(\[]", "a set is written in braces", 'write `in {"a", "b"}`'),
    (r"\bis\s+(not\s+)?", r"(null|none|nan|na|blank|empty)\b", "unknown test", "write `is missing`"),
    ("", r"(else|otherwise)\b", "a rule has no `else`", 'end the file with a default, as in `default "no"`'),
    (r"\bthen\s+", r"\w+ *=", "a conclusion is only a value", 'leave out the target\'s name, as in `then "yes"`'),
    (r"\b(and|or)\s+", "[<>!]=?|=", "this test lacks a name", "repeat it, as in `age > 18 and age < 65`"),
    (r"(input|target) .*: *", r"(text|string|str)\b", "unknown type", "a column of text is a `category`"),
    ("", r"//|/\*|--", "this does not start a comment", "write `#`"),
    ("/", r"[/*]", "this does not start a comment", "write `#`"),
    ("", ";", "a statement has no closing `;`", "delete it"),
    ("", r"between\b", "`between` is not an operator", "write a chain, as in `18 <= age <= 65`"),
)
_LOOK_BACK = 40

_DESCRIPTIONS = {"NAME": "a name", "DIGITS": "a number", "STRING": "text in double quotes"}
_SYMBOLS = {"COLON": ":", "COMMA": ",", "LBRACE": "{", "RBRACE": "}", "RPAR": ")", "RSQB": "]", "EQUAL": "="}


def syntax_mistake(text: str, span: Span, accepted: set[str], previous: Span) -> Mistake:
    """`span` is what could not be read, `accepted` the terminals that could, and `previous` the token before."""
    if text.startswith("`", previous.start) and "\n" in text[previous.start : previous.end]:
        return Mistake("this name has no closing backtick on its line", previous, "end it with `")
    before = text[max(0, span.start - _LOOK_BACK) : span.start]
    for behind, ahead, message, advice in _KNOWN:
        found = re.compile(ahead, re.IGNORECASE).match(text, span.start)
        if found and re.search(rf"(?:{behind})\Z", before, re.IGNORECASE):
            return Mistake(message, Span(*found.span()), advice)
    word = text[span.start : span.end]
    if not word:
        return Mistake(f"the file ends where {_expected(accepted)} should follow", previous)
    if len(word) == 1 and not word.isascii() and not word.isidentifier():
        name = unicodedata.name(word, f"U+{ord(word):04X}").lower()
        return Mistake(f"unexpected character ({name})", span, "retype it, or put a name that holds it in backticks")
    if not previous.end and not closest(word, ["format"]):
        return Mistake("this is not a rule file", span, "one starts with `format 1`; a table comes after the rule file")
    if word.lower() == "if" and "RULE" in accepted:
        return Mistake("this rule has no name", span, "write `rule NAME: if ...`")
    if is_keyword(word) and "NAME" in accepted and word.lower() not in ("then", "and", "or", "if"):
        return Mistake(f"`{word}` is a keyword", span, f"to use it as a name, put it in backticks: `{word}`")
    shown = word[:_LOOK_BACK] if word.isprintable() else ascii(word[:_LOOK_BACK])
    advice_line = _advice(word, accepted, text[previous.start : previous.end])
    return Mistake(f"expected {_expected(accepted)}, found `{shown}`", span, advice_line)


def _advice(word: str, accepted: set[str], previous: str) -> str | None:
    if not word.isidentifier() or is_keyword(word):
        return None
    if keyword := closest(word, (keyword for keyword in KEYWORDS if keyword.upper() in accepted)):
        return f"did you mean `{keyword}`?"
    if "STRING" in accepted:
        return f'text goes in double quotes: "{word}"'
    if previous.isidentifier() and not is_keyword(previous):
        return f"a name with spaces goes in backticks: `{previous} {word}`"
    return "join conditions with `and` or `or`" if "AND" in accepted else None


def _expected(accepted: set[str]) -> str:
    if "RULE" in accepted:
        return "a statement such as `rule` or `default`"
    if {"NAME", "LPAR"} <= accepted:
        return "a name or a value"
    if {"STRING", "MINUS"} <= accepted:
        return "a value"
    if "AND" in accepted:  # an expression could go on in many ways, so name only what ends it
        accepted = accepted & {"THEN", "RPAR"}
    options = [text for terminal, text in _DESCRIPTIONS.items() if terminal in accepted]
    options += [f"`{word}`" for word in KEYWORDS if word.upper() in accepted]
    options += [f"`{symbol}`" for terminal, symbol in _SYMBOLS.items() if terminal in accepted]
    return listed(options, "or", most=len(options))
