"""A problem for each of a table's targets, and one that holds several."""

import logging
import math
from collections.abc import Sequence
from copy import copy
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.data.cells import Kind
from sgec.data.tables import Table
from sgec.domains.base import Conclusion, Problem, Solution, digest
from sgec.domains.boolean import Boolean, holds_truths
from sgec.errors import DataError, SettingsError, listing
from sgec.expressions.binding import identifiers
from sgec.expressions.vocabulary import vocabulary_of
from sgec.grammar.model import Grammar
from sgec.problems.kind import Value, choose_domain, value_of
from sgec.regression.class_scores import ClassScores
from sgec.regression.classes import rare_classes
from sgec.regression.classification import Classification
from sgec.regression.divided import Divided, Parts
from sgec.regression.problem import Regression

log = logging.getLogger("sgec")


@dataclass(frozen=True)
class TargetMaker:
    table: Table
    test: Table | None
    grammar: Grammar | None  # None for the default
    options: dict[str, Any]  # keywords of Regression and Classification
    weights_are_sigma: bool
    count_target: bool
    ordered: bool

    def domains(self, domain: str | None) -> list[tuple[str, str]]:
        """Return each target's domain, and the reason. The targets share a grammar, so all or none are boolean."""
        if domain:
            return [(domain, "")] * len(self.table.schema.targets)
        schema = self.table.schema
        has_plain_rows = not schema.categories and self.table.weights is None
        chosen = self._choose(has_plain_rows and self.options.keys() == {"dtype"})
        return chosen if len({name == "boolean" for name, _ in chosen}) == 1 else self._choose(may_be_boolean=False)

    def _choose(self, may_be_boolean: bool) -> list[tuple[str, str]]:
        metric, table = self.options.get("metric"), self.table
        return [
            choose_domain(table.x, _target(table, index), bool(target.values), metric, self.grammar, may_be_boolean)
            for index, target in enumerate(table.schema.targets)
        ]

    def problem(self, index: int, domain: str) -> Problem:
        schema, y = self.table.schema, _target(self.table, index)
        target = schema.targets[index]
        test = None if self.test is None else (self.test.x, _target(self.test, index))
        problem: Problem
        if domain == "boolean":
            problem, labels = self._truth_table(y, test, target.values)
            target = replace(target, values=labels)
        elif domain == "classification":
            problem = self._classification(y, self._keywords(test) | {"labels": target.values or None})
        elif target.values and not all(map(_is_truth, target.values)):
            shown = listing(list(map(str, target.values)), 3)
            raise SettingsError(f"The target {target.name!r} holds text ({shown}), so this is not regression.")
        else:
            problem = Regression(self.table.x, y, target_name=target.name, **self._keywords(test))
            target = replace(target, kind=Kind.NUMBER, values=()) if target.values else target
        problem.schema = replace(schema, targets=(target,))
        return problem

    def _columns(self) -> dict[str, Any]:
        """Return the keywords by which a grammar's variables find their columns."""
        schema = self.table.schema
        positions = [variable.position for variable in schema.inputs]
        if self.count_target and positions != sorted(positions):
            raise SettingsError("With count_target, list the inputs in the table's order.")
        keywords: dict[str, Any] = {"names": schema.names if schema.has_header else None}
        if self.count_target or max(positions) >= len(positions):
            others = sorted(set(range(schema.width)) - set(positions))
            keywords |= {"target_at": others, "count_target": self.count_target}
        return keywords

    def _keywords(self, test: tuple[Any, ...] | None) -> dict[str, Any]:
        schema, keywords = self.table.schema, self.options | self._columns()
        if schema.categories:
            texts = {at: variable.values for at, variable in enumerate(schema.inputs) if variable.values}
            keywords |= {"categories": schema.categories, "text_columns": texts}
        if self.table.weights is not None:
            keywords["sigma" if self.weights_are_sigma else "weights"] = self.table.weights
        if test and self.test and self.test.weights is not None:
            test = (*test, self.test.weights**-2.0 if self.weights_are_sigma else self.test.weights)
        return keywords | {"test": test}

    def _classification(self, y: NDArray[Any], keywords: dict[str, Any]) -> Classification:
        """Each class gets a score, except where the user's grammar is a whole classifier by itself."""
        x, grammar = self.table.x, self.grammar
        if self.weights_are_sigma:
            raise SettingsError("Classes have no error bars. To weigh their rows, use weight.")
        if self.ordered or (grammar and value_of(grammar) is Value.CLASS):
            return Classification(x, y, **keywords)
        if grammar is None:
            return ClassScores(x, y, **keywords)
        single = Classification(x, y, **keywords)
        fits = vocabulary_of(grammar, single.functions).fits(identifiers(single.names))
        is_rare = "metric" not in keywords and rare_classes(single.y, single.loss.weights).any()
        if len(single.labels) > 2 or (is_rare and fits):
            return ClassScores(x, y, own_grammar=True, has_constants=fits, **keywords)
        if is_rare and single.y.mean() < 0.5:
            log.info("The class %r is rare, so the metric is its F1.", single.labels.tolist()[1])
            return Classification(x, y, metric="f1", **keywords)
        return single

    def _truth_table(self, y: NDArray[Any], test: Any, labels: tuple[Any, ...]) -> tuple[Boolean, tuple[Any, ...]]:
        """A target of two other values than 0 and 1, such as -1 and 1, is true at the second."""
        if "metric" in self.options:
            raise SettingsError("The boolean domain counts wrong cases, and takes no metric.")
        if self.options.keys() != {"dtype"} or self.table.weights is not None or self.table.schema.categories:
            raise SettingsError("The boolean domain takes no weights, columns of text or options for formulas.")
        classes = np.unique(y) if y.dtype.kind in "iuf" else np.empty(0)
        if len(classes) == 2 and (labels or not holds_truths(classes)) and np.isfinite(classes).all():
            labels = labels or tuple(classes.tolist())
            log.info("True stands for %r.", labels[1])
            if test and not np.isin(test[1], classes).all():
                raise DataError(f"The test data's target has other values than {classes.tolist()}.")
            y, test = y == classes[1], test and (test[0], np.asarray(test[1]) == classes[1])
        return Boolean(self.table.x, y, test=test, **self._columns()), labels


def _target(table: Table, index: int) -> NDArray[Any]:
    return table.y if table.y.ndim == 1 else np.ascontiguousarray(table.y[:, index])


def _is_truth(label: Any) -> bool:
    return str(label).lower() in ("false", "true")


class SeveralTargets(Divided):
    """A problem for each target, searched one after another. The fitness is the sum of theirs."""

    def __init__(self, targets: Sequence[Any]) -> None:
        self.targets = list(targets)
        if len({each.schema.targets[0].name for each in targets}) < len(targets):
            raise DataError("Two targets have the same name.")
        self.schema = replace(targets[0].schema, targets=tuple(each.schema.targets[0] for each in targets))
        # Regression's default grammar serves for a class's score too, but not the other way round.
        leader = next((each for each in targets if each.domain == "regression"), targets[0])
        self.leader = leader.parts()[0] if leader.parts() else leader
        self.domain, self.variables, self.goal = leader.domain, leader.variables, None  # type: ignore[misc]

    @property
    def conclusion_share(self) -> float:
        return max((target.conclusion_share for target in self.targets if target.parts()), default=0.0)

    def fingerprint(self) -> str:
        return digest(*(target.fingerprint() for target in self.targets))

    def parts(self) -> Sequence[Problem]:
        makers = []
        for target in self.targets:
            parts = target.parts()
            makers += [partial(parts.__getitem__, at) for at in range(len(parts))] or [partial(self._fresh, target)]
        return Parts(makers)

    def _fresh(self, target: Any) -> Problem:
        part = copy(target)
        part.goal = target.goal if self.goal is None else self.goal
        return part if part.domain == "boolean" else part.share_languages(self.leader)

    def combine(self, grammar: Grammar, conclusions: list[Conclusion], seconds: float = math.inf) -> Conclusion:
        remaining, ends = list(conclusions), {}
        for target in self.targets:
            count = len(target.parts())
            if remaining:
                name = target.schema.targets[0].name
                ends[name] = (
                    target.combine(grammar, remaining[:count], seconds / len(self.targets)) if count else remaining[0]
                )
                del remaining[: count or 1]
        lines = [
            _assignment(name, end.best.phenotype)
            for name, end in zip(identifiers(list(ends)), ends.values(), strict=True)
        ]
        best = Solution(
            "\n".join(lines),
            sum(end.best.fitness for end in ends.values()),
            sum(end.best.size for end in ends.values()),
        )
        details: dict[str, Any] = {"targets": {name: _described(end) for name, end in ends.items()}}
        if all("test_fitness" in end.details for end in ends.values()):
            details["test_fitness"] = sum(end.details["test_fitness"] for end in ends.values())
        is_solved = len(ends) == len(self.targets) and all(end.solved for end in ends.values())
        return Conclusion(best, [best], details, is_solved)


def _assignment(name: str, phenotype: str) -> str:
    """A target with more than two classes has a line for each, which starts with `score`."""
    if phenotype.startswith("score["):
        return "\n".join(name + line.removeprefix("score") for line in phenotype.split("\n"))
    return f"{name} = {phenotype}"


def _described(end: Conclusion) -> dict[str, Any]:
    def plain(solution: Solution) -> dict[str, Any]:
        return {name: value for name, value in asdict(solution).items() if value not in (None, ())}

    return {**plain(end.best), "solved": bool(end.solved), **end.details, "front": list(map(plain, end.front))}
