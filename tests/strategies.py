"""Random rule sets with hostile names, awkward rows for them, and a plain reference evaluator.

The generators take a `random.Random`, so they serve both seeded loops and Hypothesis (`rule_sets`).
The reference works on the parsed expressions and shares no code with the engine.
"""

import datetime
import math
import operator

from hypothesis import strategies as st

from rulegen.language import expressions as ex
from rulegen.language.ruleset import Comment, Default, Input, Let, Rule, RuleSet

NAMES = [
    "age",
    "if",
    "a b",
    'x"y',
    "[k]",
    "纹理",
    "select",
    "a`b",
    "it's",
    "50%",
    "a\\b",
    "t",
    "user",
    "${x}",
    ":p",
    "*/ --",
]
TEXTS = [
    "a",
    "b",
    "Red",
    "O'Brien",
    "a,b",
    "50%",
    "x\ny",
    "a\\b",
    "é",
    "ΣΟΦΟΣ",
    "İz",
    "纹理",
    "NA",
    "01",
    "1",
    '"""',
    "${x}",
    "😀",
]
NUMBERS = [0, 1, -1, 2, 5, 30, 0.1, 0.35, -2.5, 1e-6, 838.203913, 1e15, 1.7e308]
DATES = [
    datetime.date(2024, 1, 31),
    datetime.date(2024, 2, 29),
    datetime.date(1999, 12, 31),
    datetime.date(1969, 7, 20),
]
CLASSES = [("no", "yes"), ("O'Brien", "a,b", "纹理", "x\ny"), (2, 5), (False, True), ("1.0", "1")]
COMMENTS = [" why", "", '# """ */ -- \\', " 纹理 %s"]
RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def rule_sets(**options):
    return st.randoms(use_true_random=True).map(lambda rng: random_rules(rng, **options))


def random_rules(rng, most_rules=6, arithmetic=True, regression=None):
    names = rng.sample(NAMES, 9)
    kinds = ["number", "category", *rng.choices(["number", "category", "date", "boolean"], k=4)]
    inputs = tuple(_input(rng, name, kind) for name, kind in zip(names, kinds, strict=False))
    maker = _Expressions(rng, inputs, arithmetic)
    lets = tuple(maker.let(name) for name in names[6 : 6 + rng.randrange(3)])
    if rng.random() < 0.2 if regression is None else regression:
        target, outcomes = Input(names[8], "number"), [float(number) for number in NUMBERS]
    else:
        outcomes = rng.choice(CLASSES)
        target = Input(names[8], "category", outcomes)
    rule_names = [*rng.sample(NAMES, 2), *(f"r{i}" for i in range(most_rules))][: rng.randint(0, most_rules)]
    rules = tuple(
        Rule(name, maker.fact(3), rng.choice(outcomes), keep=i == 0 and rng.random() < 0.3, comments=_comments(rng))
        for i, name in enumerate(rule_names)
    )
    return RuleSet(inputs, target, rules, Default(rng.choice(outcomes), comments=_comments(rng)), lets)


def awkward_rows(rng, rules, count):
    """Native values on and beside every threshold, missing, unseen and in other spellings."""
    return [{column.name: _cell(rng, column) for column in rules.inputs} for _ in range(count)]


def reference(rules, row):
    """The position in `rules.deciders` that decides a row of native values."""
    known = {column.name: _clean(column, row[column.name]) for column in rules.inputs}
    exact = {column.name for column in rules.inputs if column.exact}
    for let in rules.lets:
        known[let.name] = _value(let.value, known, exact)
    fired = (i for i, rule in enumerate(rules.rules) if _value(rule.condition, known, exact) is True)
    return next(fired, len(rules.rules))


def _comments(rng):
    return tuple(Comment(rng.choice(COMMENTS), 0, beside) for beside in (False, True) if rng.random() < 0.2)


def _input(rng, name, kind):
    marked = rng.random() < 0.2
    if kind != "category":
        return Input(name, kind, markers=(-999,) if marked and kind == "number" else ())
    if rng.random() < 0.25:
        return Input(name, kind, (1, 2, 3, -7), markers=(99,) if marked else ())
    exact = rng.random() < 0.25
    return Input(name, kind, (*rng.sample(TEXTS, 4), *["A"] * exact), exact, ("?",) if marked else ())


class _Expressions:
    def __init__(self, rng, inputs, arithmetic):
        self.rng, self.inputs, self.arithmetic = rng, inputs, arithmetic
        self.names = {k: [ex.Name(c.name) for c in inputs if c.kind == k] for k in ("number", "date", "boolean")}

    def let(self, name):
        kind = self.rng.choice(["number", "boolean"])
        value = self.number(2) if kind == "number" else self.fact(1)
        self.names[kind].append(ex.Name(name))
        return Let(name, value, comments=_comments(self.rng))

    def number(self, depth):
        rng, roll = self.rng, self.rng.random()
        if not (depth and self.arithmetic) or roll < 0.6:
            return rng.choice(self.names["number"])
        if roll < 0.65:
            return ex.Negate(self.number(depth - 1))
        if roll < 0.75 and self.names["date"]:
            return ex.Arithmetic(
                rng.choice(self.names["date"]), "-", rng.choice([*self.names["date"], ex.Literal(DATES[0])])
            )
        sides = [self.number(depth - 1), rng.choice([self.number(depth - 1), ex.Literal(rng.choice(NUMBERS))])]
        rng.shuffle(sides)
        return ex.Arithmetic(sides[0], rng.choice("+-*/"), sides[1])

    def fact(self, depth):
        rng, roll = self.rng, self.rng.random()
        if depth and roll < 0.5:
            return rng.choice([ex.And, ex.And, ex.Or])(tuple(self.fact(depth - 1) for _ in range(rng.randint(2, 3))))
        if depth and roll < 0.6:
            return ex.Not(self.fact(depth - 1))
        column, negated = rng.choice(self.inputs), rng.random() < 0.4
        if self.names["boolean"] and (column.kind == "boolean" or rng.random() < 0.1):
            flag = rng.choice(self.names["boolean"])
            equality = ex.Compare(flag, rng.choice(["=", "!="]), ex.Literal(negated))
            return rng.choice([flag, flag, equality, ex.IsMissing(flag, negated)])
        subject = self.number(2) if column.kind == "number" else ex.Name(column.name)
        pool = {"number": NUMBERS, "date": DATES, "category": column.values}[column.kind]
        first, second = (ex.Literal(rng.choice(pool)) for _ in range(2))
        relation = rng.choice(["=", "!="] if column.kind == "category" else list(RELATIONS))
        tests = [ex.Compare(subject, relation, first)] * 4 + [ex.Compare(first, relation, subject)]
        tests += [
            ex.IsMissing(subject, negated),
            ex.Member(subject, tuple(rng.sample(pool, rng.randint(1, 3))), negated),
        ]
        if column.kind != "category":
            tests.append(ex.Between(first, rng.choice(["<", "<="]), subject, rng.choice(["<", "<="]), second))
        if column.kind != "category" and self.arithmetic:
            tests.append(ex.Compare(subject, relation, rng.choice(self.names[column.kind])))
        return rng.choice(tests)


def _cell(rng, column):
    if rng.random() < 0.15:
        gaps = {"number": [math.nan, math.inf, -math.inf, -999.0], "category": ["", "  ", "?"]}.get(column.kind, [])
        return rng.choice([None, *([99] if column.values[:1] == (1,) else gaps)])
    if column.kind == "number":
        number = float(rng.choice(NUMBERS))
        return rng.choice(
            [number, number, math.nextafter(number, math.inf), math.nextafter(number, -math.inf), rng.uniform(-5, 40)]
        )
    if column.kind == "date":
        return rng.choice(DATES) + datetime.timedelta(rng.choice([-1, 0, 0, 1, 30]))
    if column.kind == "boolean":
        return rng.random() < 0.5
    value = rng.choice(column.values)
    if isinstance(value, int):
        return rng.choice([value, value, 4])
    return rng.choice([value, value, value.upper(), value.lower(), f" {value} ", "unseen", rng.choice(TEXTS)])


def _folded(value, exact):
    return "".join(letter.lower()[0] for letter in value.strip(" ")) if isinstance(value, str) and not exact else value


def _clean(column, cell):
    if (
        cell is None
        or (isinstance(cell, float) and not math.isfinite(cell))
        or (isinstance(cell, str) and not cell.strip(" "))
    ):
        return None
    cell = _folded(cell, column.exact)
    return None if cell in [_folded(marker, column.exact) for marker in column.markers] else cell


def _value(expr, known, exact):
    parts = [_value(child, known, exact) for child in ex.children(expr)]
    is_exact = any(isinstance(child, ex.Name) and child.name in exact for child in ex.children(expr))
    match expr:
        case ex.Name(name):
            return known[name]
        case ex.Literal(value):
            return value
        case ex.IsMissing():
            return (parts[0] is None) != expr.negated
        case ex.And():
            return False if False in parts else None if None in parts else True
        case ex.Or():
            return True if True in parts else None if None in parts else False
        case ex.Between(low, low_relation, subject, high_relation, high):
            both = ex.And((ex.Compare(low, low_relation, subject), ex.Compare(subject, high_relation, high)))
            return _value(both, known, exact)
    if None in parts:
        return None
    match expr:
        case ex.Not():
            return not parts[0]
        case ex.Negate():
            return -parts[0]
        case ex.Member():
            return (parts[0] in [_folded(value, is_exact) for value in expr.values]) != expr.negated
        case ex.Compare():
            return RELATIONS[expr.relation](*(_folded(part, is_exact) for part in parts))
    if isinstance(parts[0], datetime.date):
        return float((parts[0] - parts[1]).days)
    result = math.nan if expr.operator == "/" and parts[1] == 0 else OPERATORS[expr.operator](*map(float, parts))
    return result if math.isfinite(result) else None
