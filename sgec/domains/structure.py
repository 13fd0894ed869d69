"""ORDER, MAJORITY and LID: problems about a tree's leaves and shape. Fitness is the distance from the best score."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from sgec.codegen.build import Source, load
from sgec.codegen.engine import Evaluator
from sgec.codegen.render import read_template
from sgec.domains.base import Problem, digest
from sgec.errors import SettingsError
from sgec.grammar.model import Grammar
from sgec.options import Option

PAIRS = Option("pairs", int, 25, "Indices in order and majority. Default: 25.", 1, 10_000)
TARGET_DEPTH = Option("target_depth", int, 15, "The depth that lid asks for. Default: 15.", 1, 65_535)
TARGET_LEAVES = Option("target_leaves", int, 256, "The leaves that lid asks for. Default: 256.", 2, 65_536)
STRUCTURE_OPTIONS = (PAIRS, TARGET_DEPTH, TARGET_LEAVES)

_PUZZLES = ("order", "majority", "lid")  # as `enum Puzzle`
_DECLARATIONS = """
    void *open_structure(uint32_t puzzle, uint32_t pairs, uint32_t depth, uint32_t leaves,
                         uint32_t threads, bool cases);
"""


class _Structure(Problem):
    domain = "structure"
    puzzle: str
    pairs = depth = leaves = 0

    def source(self, grammar: Grammar) -> Source:
        return _source(grammar, self.puzzle)

    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator:
        sizes = self.pairs, self.depth, self.leaves
        return Evaluator(
            load(self.source(grammar)).lib.open_structure(_PUZZLES.index(self.puzzle), *sizes, threads, cases)
        )

    def compile_defaults(self, grammar: Grammar) -> Mapping[str, Any]:
        return {"representation": "tag3p"}

    def fingerprint(self) -> str:
        return digest(self.puzzle, self.pairs, self.depth, self.leaves)


class Order(_Structure):
    """Index i counts if a leaf Pi comes before any Ni. Fitness is the indices that do not."""

    puzzle = "order"

    def __init__(self, pairs: int = PAIRS.default) -> None:
        self.variables = self.pairs = PAIRS.check(pairs)

    def default_settings(self, grammar: Grammar) -> Mapping[str, Any]:
        room = max(1000, 8 * self.pairs)
        return {"max_size": room, "max_steps": 4 * room}


class Majority(Order):
    """Index i counts if Pi occurs, and no less often than Ni. Fitness is the indices that do not."""

    puzzle = "majority"


class Lid(_Structure):
    """Daida's problem: a binary tree of a given depth and number of leaves. Fitness is 100 less Daida's score."""

    puzzle = "lid"

    def __init__(self, target_depth: int = TARGET_DEPTH.default, target_leaves: int = TARGET_LEAVES.default) -> None:
        self.depth, self.leaves = TARGET_DEPTH.check(target_depth), TARGET_LEAVES.check(target_leaves)
        least, most = (self.leaves - 1).bit_length(), self.leaves - 1
        if not least <= self.depth <= most:
            raise SettingsError(
                f"A binary tree with {self.leaves:,} leaves has a depth from {least} to {most:,}, not {self.depth:,}."
            )

    def default_settings(self, grammar: Grammar) -> Mapping[str, Any]:
        limits = {"max_size": 2 * self.leaves, "max_steps": 4 * self.leaves, "max_depth": 2 * self.depth + 2}
        return {"search": "hill", "generations": 200, **limits}


@lru_cache(maxsize=32)
def _source(grammar: Grammar, puzzle: str) -> Source:
    allowed, leaves = ("JX", "X") if puzzle == "lid" else ("JPN0-9", "P0, N0, P1, N1, ...")
    for rule in grammar.rules:
        for symbol in (symbol for production in rule.productions for symbol in production):
            if isinstance(symbol, str) and re.search(f"[^{allowed} (),]", symbol):
                raise rule.error(f"can print {symbol!r}, but {puzzle} takes J before two trees, and {leaves}.")
    return Source("evaluator", read_template("domains/structure.c"), _DECLARATIONS)
