"""How large and how deep a rule file may be."""

from rulegen.language.expressions import Span
from rulegen.language.words import Mistake

MOST_BYTES = 32 * 2**20
# Both count with each `let` written out in place, which is how SQL gets it.
MOST_DEPTH = 100
MOST_LET_TERMS = 1_000_000


def too_deep(span: Span | None) -> Mistake:
    advice = "use fewer parentheses, and group a very long sum into parts"
    return Mistake(f"this is nested more deeply than the limit of {MOST_DEPTH} levels", span, advice)
