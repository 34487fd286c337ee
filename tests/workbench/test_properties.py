"""The reasoner against brute force, and the interview against `predict`."""

import dataclasses
import random

import numpy as np
import pytest

import rulegen
from rulegen.language import expressions as ex
from rulegen.logic.case import Case
from rulegen.logic.review import Review
from rulegen.logic.witnesses import witnesses
from tests import strategies
from tests.workbench import small
from tests.workbench.small import ALL_ROWS, DOMAINS, TABLE, answers, predict_one

SEEDS = range(40)


def keeping(rules, positions):
    return dataclasses.replace(rules, rules=tuple(rules.rules[i] for i in positions))


def without_rules(rules, positions):
    return keeping(rules, [i for i in range(len(rules.rules)) if i not in positions])


def without_parts(rules, parts):
    spans = {part.span for part in parts}

    def prune(expr):
        if isinstance(expr, ex.Between):
            bounds = (
                ex.Compare(expr.low, expr.low_relation, expr.subject),
                ex.Compare(expr.subject, expr.high_relation, expr.high),
            )
            own = [(b.left.span.start, b.right.span.end) in spans for b in bounds]
            return ex.all_of(bound for bound, is_idle in zip(bounds, own, strict=True) if not is_idle)
        if isinstance(expr, ex.And | ex.Or):
            expr = type(expr)(tuple(part for part in expr.parts if part.span not in spans))
        return ex.map_children(expr, prune)

    changed = tuple(dataclasses.replace(rule, condition=prune(rule.condition)) for rule in rules.rules)
    return dataclasses.replace(rules, rules=changed)


def same(rules, other):
    return (answers(rules)[0] == answers(other)[0]).all()


@pytest.mark.parametrize("arithmetic", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_every_finding_is_true(seed, arithmetic):
    model = small.model(random.Random(seed), arithmetic)
    rules, review = model.rules, Review(model.program)
    fired = set(answers(rules)[1])
    for position, parts in review.contradictory.items():
        alone = dataclasses.replace(rules.rules[position], condition=ex.all_of(parts))
        assert set(answers(dataclasses.replace(rules, rules=(alone,)))[1]) == {"default"}
    for position, shadows in review.shadowed.items():
        name, own = rules.deciders[position].name, [position] * (position < len(rules.rules))
        assert name not in fired
        assert name not in set(answers(keeping(rules, shadows + own))[1])
    for position in review.redundant:
        assert same(rules, without_rules(rules, [position]))
    for idle in review.idle:
        assert (answers(rules)[1] == answers(without_parts(rules, [idle.part]))[1]).all()
    spare = [*review.contradictory, *review.shadowed, *review.redundant]
    assert same(rules, without_rules(without_parts(rules, [idle.part for idle in review.idle]), spare))


@pytest.mark.parametrize("seed", SEEDS)
def test_without_arithmetic_check_misses_nothing(seed):
    model = small.model(random.Random(seed))
    rules, result = model.rules, model.check()
    deciders = answers(rules)[1]

    def named(*kinds):
        return {finding.rule for finding in result.findings if finding.kind in kinds}

    assert not result.undecided
    assert named("never-fires", "shadowed") == {rule.name for rule in rules.rules} - set(deciders)
    spare = [i for i, rule in enumerate(rules.rules) if rule.name in named("never-fires", "shadowed", "redundant-rule")]
    for position, rule in enumerate(rules.rules):
        if position in spare:
            continue
        later = [i for i in spare if i > position or rules.rules[i].name not in set(deciders)]
        assert not (
            same(rules, without_rules(rules, [position])) and same(rules, without_rules(rules, [position, *later]))
        )
        if not spare and rule.name not in named("redundant-condition") and isinstance(rule.condition, ex.And | ex.Or):
            for part in rule.condition.parts:
                assert (deciders != answers(without_parts(rules, [part]))[1]).any()


def edited(rng, top, rules, default, arithmetic):
    rules, at = list(rules), rng.randrange(len(rules))
    match rng.randrange(5):
        case 0:
            del rules[at]
        case 1:
            rules.insert(rng.randrange(len(rules)), rules.pop(at))
        case 2:
            rules[at] = rules[at].replace("<=", "<", 1)
        case 3:
            rules[at] = rules[at].replace(
                " then", f" and {small.condition(rng, 1, numbers=['ratio'] * arithmetic)} then"
            )
    return top + "".join(rules) + default


@pytest.mark.parametrize("arithmetic", [False, True])
@pytest.mark.parametrize("seed", range(100))
def test_diff_agrees_with_brute_force(seed, arithmetic):
    rng = random.Random(seed)
    top, rules, default = small.statements(rng, arithmetic)
    old = rulegen.parse(small.header(rng) + top + "".join(rules) + default)
    new = rulegen.parse(small.header(rng) + edited(rng, top, rules, default, arithmetic))
    result = old.diff(new)
    flipped = np.flatnonzero(old.predict(TABLE) != new.predict(TABLE))
    if witness := result.witness:
        assert predict_one(old, witness.row) == (witness.old_prediction, witness.old_rule)
        assert predict_one(new, witness.row) == (witness.new_prediction, witness.new_rule)
        assert witness.old_prediction != witness.new_prediction
    assert (result.equivalent is False) == (witness is not None)
    if arithmetic:
        assert not (result.equivalent and len(flipped))
    else:
        assert result.equivalent == (len(flipped) == 0)
    if seed % 5 == 0:
        assert old.diff(new, TABLE).data.row_frame()["row"].tolist() == (flipped + 1).tolist()


@pytest.mark.parametrize("seed", SEEDS)
def test_consult_agrees_with_predict_and_asks_only_what_matters(seed):
    rng = random.Random(seed)
    model = small.model(rng, arithmetic=(arithmetic := seed % 3 == 0))
    cube = model.predict(TABLE).reshape([len(values) for values in DOMAINS.values()])
    for _ in range(4):
        consultation, left = model.consult(), cube
        while question := consultation.question:
            axis = list(DOMAINS).index(question.name)
            assert arithmetic or (left != left.take([0], axis)).any()
            at = rng.randrange(len(DOMAINS[question.name]))
            assert consultation.why()
            consultation.answer(DOMAINS[question.name][at])
            left = left.take([at], axis)
        assert set(left.ravel()) == {consultation.conclusion.prediction}
        assert str(consultation.conclusion)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_counterfactual_changes_as_few_inputs_as_any_row(seed):
    rng = random.Random(seed)
    model = small.model(rng, plain=True)
    row = {name: rng.choice([value for value in values if value not in ("A", "B")]) for name, values in DOMAINS.items()}
    explanation = model.explain(row)
    others = model.predict(TABLE) != explanation.prediction
    kept = {name: ALL_ROWS[name].isna() if value is None else ALL_ROWS[name] == value for name, value in row.items()}
    usual = {name: ALL_ROWS[name].notna() & (ALL_ROWS[name] != "other") for name in row}
    ordinary = others & np.all([kept[name] | usual[name] for name in row], axis=0)
    sizes = len(row) - np.sum(list(kept.values()), axis=0)
    if not others.any():
        assert explanation.counterfactual is None
    else:
        assert len(explanation.counterfactual.changes) == sizes[ordinary if ordinary.any() else others].min()


@pytest.mark.parametrize("seed", SEEDS)
def test_awkward_files_and_rows_get_the_engines_answer(seed):
    rng = random.Random(seed)
    model = rulegen.parse(str(rulegen.Model(strategies.random_rules(rng))))
    rules = model.rules
    for position, row in enumerate(witnesses(model.program)):
        assert row is None or predict_one(model, row)[1] == rules.deciders[position].name
    rows = strategies.awkward_rows(rng, rules, 40)
    dead = {finding.rule for finding in model.check().findings if finding.kind in ("never-fires", "shadowed")}
    assert not dead & set(model.decide(rows)["rule"])
    assert model.diff(model).equivalent
    for row in rows[:3]:
        decider, explanation = rules.deciders[strategies.reference(rules, row)], model.explain(row)
        assert (explanation.prediction, explanation.rule) == (decider.outcome, decider.name)
        assert rules.deciders[Case(model.program, explanation.values).decide()] is decider
        if change := explanation.counterfactual:
            changed = row | {name: new for name, (_, new) in change.changes.items()}
            assert predict_one(model, changed) == (change.prediction, change.rule)
            assert change.prediction != explanation.prediction
        consultation = model.consult()
        while question := consultation.question:
            consultation.answer(row[question.name])
        assert consultation.conclusion.prediction == decider.outcome
