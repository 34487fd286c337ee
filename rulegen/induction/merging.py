"""Merges the tests that a path through a tree makes on one column: `x > 1 and x <= 5 and x <= 3` is `1 < x <= 3`."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from rulegen.language import expressions as ex
from rulegen.language.expressions import Constant, Expr
from rulegen.language.program import as_member


def merge_paths(paths: Iterable[Sequence[Expr]]) -> list[Expr]:
    """Each path's conditions joined by `and`, with those on one column merged where the first of them stood."""
    # Paths share the objects of their common start, so nearly every merge is looked up, and by identity.
    subjects: dict[int, tuple[Expr, str]] = {}
    merges: dict[tuple[int, int], Expr] = {}
    merged = []
    for path in paths:
        by_column: dict[str, Expr] = {}
        for test in path:
            if id(test) not in subjects:
                subjects[id(test)] = test, next(node.name for node in ex.walk(test) if isinstance(node, ex.Name))
            name = subjects[id(test)][1]
            if (earlier := by_column.setdefault(name, test)) is not test:
                if (pair := (id(earlier), id(test))) not in merges:
                    merges[pair] = _both(ex.Name(name), earlier, test)
                by_column[name] = merges[pair]
        merged.append(ex.all_of(by_column.values()))
    return merged


def _both(column: ex.Name, first: Expr, second: Expr) -> Expr:
    (a, a_gaps), (b, b_gaps) = _parts(first), _parts(second)
    known = None if a is None or b is None else _both_known(column, a, b)
    if not (a_gaps and b_gaps):
        return known or ex.Literal(False)
    return ex.IsMissing(column) if known is None else ex.Or((known, ex.IsMissing(column)))


def _parts(test: Expr) -> tuple[Expr | None, bool]:
    """The test that known values must pass, if any can, and whether a missing value passes."""
    match test:
        case ex.Or((known, _)):
            return known, True
        case ex.IsMissing(negated=False):
            return None, True
    return None if isinstance(test, ex.Literal) else test, False


def _both_known(column: ex.Name, a: Expr, b: Expr) -> Expr | None:
    if isinstance(a, ex.IsMissing) or isinstance(b, ex.IsMissing):
        return b if isinstance(a, ex.IsMissing) else a
    if (first := as_member(a)) and (second := as_member(b)):
        return _both_sets(column, first, second)
    lows, highs = ([bound for bound in side if bound is not None] for side in zip(_bounds(a), _bounds(b), strict=True))
    if lows and highs:
        return ex.Between(ex.Literal(max(lows)), "<", column, "<=", ex.Literal(min(highs)))
    return ex.Compare(column, ">", ex.Literal(max(lows))) if lows else ex.Compare(column, "<=", ex.Literal(min(highs)))


def _bounds(test: Any) -> tuple[Any, Any]:
    """A tree's lower bounds are all open, and its upper bounds closed."""
    if isinstance(test, ex.Between):
        return cast(ex.Literal, test.low).value, cast(ex.Literal, test.high).value
    return (test.right.value, None) if test.relation == ">" else (None, test.right.value)


def _both_sets(column: ex.Name, a: ex.Member, b: ex.Member) -> Expr | None:
    values: tuple[Constant, ...]
    if negated := a.negated and b.negated:
        values = tuple(dict.fromkeys(a.values + b.values))
    else:
        listed, other = (b, a) if a.negated else (a, b)
        named = set(other.values)
        values = tuple(value for value in listed.values if (value in named) != other.negated)
    if len(values) == 1:
        return ex.Compare(column, "!=" if negated else "=", ex.Literal(values[0]))
    return ex.Member(column, values, negated) if values else None
