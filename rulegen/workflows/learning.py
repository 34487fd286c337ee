"""One request to learn: reads what it needs once, and then learns, estimates or draws the curve."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rulegen.errors import RulegenError
from rulegen.files import FilePath
from rulegen.induction.learn import learn_rules
from rulegen.induction.learned import Learned
from rulegen.induction.options import LearnOptions
from rulegen.induction.relearning import Start
from rulegen.language import parser
from rulegen.language.fingerprints import with_learned
from rulegen.language.ruleset import ClassCounts, RuleSet
from rulegen.layout import listed
from rulegen.options import pick, reject_unknown
from rulegen.sql.options import DatabaseOptions
from rulegen.tables.columns import Dataset
from rulegen.tables.options import ReadOptions, Source
from rulegen.tables.scoring import labelled_like
from rulegen.tables.training import training_data
from rulegen.tables.values import text_of
from rulegen.trees.options import TreeOptions


@dataclass(frozen=True)
class Lesson:
    dataset: Dataset
    options: LearnOptions
    growing: TreeOptions
    start: Start | None = None
    pruning: Dataset | None = None

    def learn(self) -> Learned:
        """From all the rows. A list that holds no rule of a person's is marked as safe to overwrite."""
        learned = self.learn_from(self.dataset)
        return learned if self.start else dataclasses.replace(learned, rules=with_learned(learned.rules))

    def learn_from(self, rows: Dataset) -> Learned:
        return learn_rules(rows, self.options, self.growing, self.start, self.pruning)

    def notes(self, rules: RuleSet) -> tuple[str, ...]:
        """What was decided about the table, and what the rules fail to do."""
        return (*self.dataset.table.notes, *_never_predicted(rules, self.options))


def prepare(
    data: Source,
    target: str | None = None,
    *,
    task: str | None = None,
    ignore: Sequence[str] | str = (),
    weights: Any = None,
    start_from: FilePath | RuleSet | None = None,
    pruning: Source | None = None,
    options: Mapping[str, Any],
) -> Lesson:
    reject_unknown(options, LearnOptions, TreeOptions, ReadOptions, DatabaseOptions)
    learning, growing, reading = pick(LearnOptions, options), pick(TreeOptions, options), pick(ReadOptions, options)
    start = _start(start_from, target, task)
    if (database := pick(DatabaseOptions, options)).apply_to(data):
        from rulegen.workflows.in_database import fetched

        data = fetched(data, database, growing.seed)
    dataset = training_data(
        data,
        start.file.target.name if start else target,
        task=start.task if start else task,
        ignore=ignore,
        weights=weights,
        declared=start.declared if start else (),
        options=reading,
    )
    pruning = None if pruning is None else labelled_like(dataset, pruning, weights, reading)
    return Lesson(dataset, learning, growing, start, pruning)


def _start(given: FilePath | RuleSet | None, target: str | None, task: str | None) -> Start | None:
    if given is None:
        return None
    if not isinstance(given, RuleSet | str | os.PathLike):
        raise RulegenError(f"`start_from` takes a model or the path of a rule file, not {type(given).__name__}")
    rules = given if isinstance(given, RuleSet) else parser.load(given)
    place = rules.place(rules.target)
    if target is not None and str(target).strip().lower() != rules.target.name.strip().lower():
        raise RulegenError(f"the rules to start from predict `{rules.target.name}`, not `{target}`", place)
    start = Start(rules)
    if task not in (None, start.task):
        raise RulegenError(f"the rules to start from are for {start.task}, not {task}", place)
    return start


def _never_predicted(rules: RuleSet, options: LearnOptions) -> list[str]:
    concluded = {decider.outcome for decider in rules.deciders}
    counts = (decider.counts.weights for decider in rules.deciders if isinstance(decider.counts, ClassCounts))
    present = {label for weights in counts for label, weight in weights if weight}
    absent = [f"`{text_of(label)}`" for label in rules.classes if label in present - concluded]
    if not absent:
        return []
    remedies = ["`--balanced`"] * (not options.balanced) + ["`--costs`"]
    remedies += ["a higher `--max-rules`"] * (options.max_rules == len(rules.rules))
    subject = f"the classes {listed(absent)} are" if absent[1:] else f"the class {absent[0]} is"
    return [f"{subject} never predicted; if that matters, try {' or '.join(remedies)}"]
