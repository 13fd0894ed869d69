"""What a domain provides. A domain is a subclass of Problem; an instance is the domain with its data."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from sgec.codegen.build import Source
from sgec.codegen.engine import Evaluator
from sgec.grammar.model import Grammar
from sgec.options import Option

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Solution:
    """A program with its scores."""

    phenotype: str
    fitness: float
    size: int
    objectives: tuple[float, ...] = ()
    source: str | None = None  # the grammar's sentence, where the phenotype has fitted numbers in it


@dataclass(frozen=True)
class Conclusion:
    """What a run reports."""

    best: Solution
    front: list[Solution]
    details: dict[str, Any] = field(default_factory=dict)  # more keys for the JSON, such as test_fitness
    solved: bool | None = None  # None: whether the best reaches the problem's goal


@dataclass(frozen=True)
class Front:
    """The best programs of one search line, best first, in the scores of that search's problem."""

    problem: "Problem"
    solutions: list[Solution]
    rule: str | None = None  # where its sub-grammar starts
    options: Mapping[str, Any] = field(default_factory=dict)  # those that `for_search` was given


class Problem(ABC):
    """A domain with its data. Instances hold plain data only, so that they can be sent to other processes."""

    domain: ClassVar[str]
    search_options: ClassVar[tuple[Option, ...]] = ()  # what a grammar's search line may set for `for_search`
    maximise: bool = False  # the evaluator negates such a fitness, and results show it as the user gave it
    noisy: bool = False  # a phenotype must be scored afresh each time
    runs_users_code: bool = False  # so its scores can change while its fingerprint stays
    real_errors: bool = False  # errors per case seldom tie, so lexicase selection needs an epsilon
    cuts_off: bool = False  # the evaluator gives up on programs that are worse than Batch.cutoff
    goal: float | None = 0.0  # a fitness at least this good is a solution
    generations_after_goal: int = 0  # that a run goes on for after its first solution, to find a smaller one
    variables: int | None = None  # the value of GE_RANGE:dataset_n_vars
    schema: Any = None  # how a table's columns were read, if it came from one

    @classmethod
    def source_for(cls, grammar: Grammar) -> Source:
        """Return the evaluator as far as the grammar alone decides it, for `sgec compile`.

        Raises GrammarError, naming the rule and the word, if the grammar's sentences do not fit the domain.
        """
        raise NotImplementedError

    @abstractmethod
    def source(self, grammar: Grammar) -> Source:
        """Return the evaluator that `open` will load, or raise GrammarError. Called for every run: cache it."""

    @abstractmethod
    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator:
        """Open an evaluator for a team of threads. With `cases`, its extras are the errors per case."""

    @abstractmethod
    def fingerprint(self) -> str:
        """Return a hash of the data, by which a resumed run tells that it has changed."""

    def local(self) -> "Problem":
        """Return the problem itself. A wrapper that scores in other processes passes this call on."""
        return self

    def with_vectors(self, first_phenotypes: Callable[[], list[str]]) -> "Problem":
        """Return the problem for a search that needs objectives or cases. It may try a program to count them."""
        return self

    def default_grammar(self) -> str | None:
        """Return BNF text for a user who brings no grammar."""
        return None

    def default_settings(self, grammar: Grammar) -> Mapping[str, Any]:
        """Return search settings that suit the problem. A preset replaces them, and the user's own win."""
        return {}

    def compile_defaults(self, grammar: Grammar) -> Mapping[str, Any]:
        """Return the `representation` and `recursion` that suit the problem, where the user and grammar name none."""
        return {}

    def default_searches(self, grammar: Grammar) -> Sequence[Mapping[str, Any]]:
        """For a grammar with no search lines, return the settings of each line that the start rule should have."""
        return ()

    def takes_any_seed(self, grammar: Grammar, text: str) -> bool:
        """Whether a seed that is no sentence of the grammar is of use. Such seeds come unscored, as a last front."""
        return False

    def for_search(self, options: Mapping[str, Any]) -> "Problem":
        """Return the problem for a search whose line sets some of the `search_options`. Its scores are its own."""
        raise NotImplementedError

    def review(self, grammar: Grammar, fronts: list[Front], spent: float) -> str | Sequence[float] | None:
        """Steer a run of several search lines, given each one's front and the share of the budget that is spent.

        It is called after 16, 32, 64, ... generations, and with `spent` at 0 when a search reaches a goal of its own.
        Return "solved" or "settled" to end the run, or a factor for each line's pace.
        """
        return None

    def confirm(self, grammar: Grammar, solution: Solution) -> Solution:
        """Return a sentence as it would be printed, with the fitness of that text.

        An evaluator that takes shortcuts overrides this: no score ends a run until it has been confirmed.
        """
        return solution

    @property
    def conclusion_share(self) -> float:
        """For a problem whose `conclusion_seconds` are simply a share of the limit."""
        return 0.0

    def conclusion_seconds(self, grammar: Grammar, max_time: float) -> float:
        """Return the part of a time limit that the searches leave for `conclude`, or the parts for `combine`."""
        return max_time * self.conclusion_share

    def conclude(self, grammar: Grammar, front: list[Solution], seconds: float = math.inf) -> Conclusion:
        """Finish a run within `seconds`, given the searches' fronts of fitness and size, pooled and best first."""
        return Conclusion(front[0], front)

    def conclude_searches(self, grammar: Grammar, fronts: list[Front], seconds: float) -> Conclusion:
        """Finish a run, given the front of each search line. Some may be empty, but not all."""
        pooled = {solution.phenotype: solution for front in fronts for solution in front.solutions}
        ranked = sorted(pooled.values(), key=lambda solution: (solution.fitness, solution.size))
        finite = [solution for solution in ranked if solution.fitness < math.inf]
        return self.conclude(grammar, finite or ranked[:1], seconds)

    def explain(self, grammar: Grammar, phenotype: str) -> str | None:
        """Say why a program is malformed, or has no finite score."""
        return None

    def parts(self) -> Sequence["Problem"]:
        """Return the problems that are searched one after another in this one's place, such as one for each target."""
        return ()

    def combine(self, grammar: Grammar, conclusions: list[Conclusion], seconds: float) -> Conclusion:
        """Finish a problem that has parts, within `seconds`. An interrupted run has only the first conclusions."""
        raise NotImplementedError

    def test_fitness(self, grammar: Grammar, phenotypes: list[str]) -> list[float] | None:
        """Score the grammar's sentences on the held-out data, if there are any."""
        return None

    def draw(self, axes: "Axes", grammar: Grammar, phenotype: str) -> bool:
        """Draw what a program does. Return False if there is nothing to draw."""
        return False


def digest(*parts: Any) -> str:
    """Hash arrays and plain values, for `Problem.fingerprint`."""
    import hashlib

    import numpy as np

    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype}{part.shape}".encode())
            for start in range(0, len(part), 65536):  # in pieces, so that a strided table is never copied whole
                hasher.update(part[start : start + 65536].tobytes())
        else:
            hasher.update(ascii(part).encode() + b"\0")
    return hasher.hexdigest()
