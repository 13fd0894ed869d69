"""TAG3P: the genotype is a derivation tree of the lexicalised tree-adjoining grammar.

templates/representations/tag3p/genome.h says how such a tree is written as words.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from sgec.errors import SettingsError
from sgec.grammar.lexicalise import MOST_COUNTED, TreeGrammar, lexicalise
from sgec.grammar.model import Grammar, references
from sgec.options import Option
from sgec.representations.base import Layout, Representation
from sgec.representations.common import MAX_STEPS, MOST_STEPS, REAL_MUTATION, fit_tree_limits, mutation
from sgec.representations.operators import Operators

OPERATORS = Operators(
    {
        "subtree_mutation": 0.0,
        "regrowth": 1.0,
        "insertion": 4.0,
        "deletion": 2.0,
        "relocation": 1.0,
        "duplication": 1.0,
        "truncation": 1.0,
        "node_replacement": 2.0,
        "lexeme_mutation": 4.0,
    }
)
MOST_NODES = 1_000_000
MOST_SHOWN = 40  # elementary trees of one type, in `sgec inspect`
_STEPS_PER_NODE = 25  # makes the default max_steps roomy enough that max_size is the limit that binds
_STEP_CAP = 2**30
_MOST_EQUAL = 1000  # among more elementary trees than this, nearly all are huge, and equal odds would stall a run


class Tag3p(Representation):
    name = "tag3p"
    options = (
        mutation(0.1),
        Option("min_size", int, 1, "Fewest elementary trees in an individual.", 1, MOST_NODES),
        Option("initial_size", int, 10, "Most elementary trees in one of the first population.", 1, MOST_NODES),
        Option("max_size", int, 150, "Most elementary trees in an individual.", 1, MOST_NODES),
        MAX_STEPS,
        REAL_MUTATION,
        Option("foot_adjunction", bool, True, "A foot node accepts adjunction."),
        Option(
            "equal_odds",
            str,
            "productions",
            "Equally likely in a new elementary tree: each production of a rule, or each tree that inspect counts.",
            choices=("productions", "trees"),
        ),
        Option("lexeme_crossover", float, 0.1, "Share of crossovers that take one lexeme, not a subtree.", high=1),
        *OPERATORS.options(),
    )
    paper = {
        "elites": 0,
        "min_size": 2,
        "max_size": 40,
        "equal_odds": "trees",
        "lexeme_crossover": 0.0,
        "local_operator": "insertion-deletion",
        **OPERATORS.only("subtree_mutation"),
    }
    misfit = "too large for the genotype. Raise max_size or max_steps."

    def layout(self, grammar: Grammar, recursion: int) -> Layout:
        trees = lexicalise(grammar)
        context = {"trees": trees, "tokens": _tokens(trees), "operators": OPERATORS, **_state_tables(trees)}
        return Layout("representations/tag3p.c.j2", len(context["tokens"]) - 1, context)

    def fit(self, grammar: Grammar, values: dict[str, Any], given: set[str]) -> dict[str, Any]:
        trees = lexicalise(grammar)
        if not trees.auxiliary:  # without recursion a tree is one node, and only its lexemes can vary
            lexical = {"lexeme_crossover": 1.0, "local_operator": "weighted", **OPERATORS.only("lexeme_mutation")}
            values.update((name, value) for name, value in lexical.items() if name not in given)
        most = max(trees.states[state].trees for state in (trees.initial, *trees.auxiliary.values()))
        if "equal_odds" not in given and most > _MOST_EQUAL:
            values["equal_odds"] = "productions"
        OPERATORS.fit(values, given)
        if not values.get("preset"):  # which keeps the thesis's sizes, even if they leave productions out
            for name in {"initial_size", "max_size"} - given:
                values[name] = max(values[name], _covering_size(trees))
        _order_sizes(values, given)
        if "max_steps" not in given:
            per_node = min(_STEPS_PER_NODE, max(state.most_steps for state in trees.states))
            values["max_steps"] = min(MOST_STEPS, max(values["max_steps"], per_node * values["max_size"]))
        return fit_tree_limits(grammar, values, given)

    def describe(self, grammar: Grammar, layout: Layout) -> dict[str, Any]:
        trees: TreeGrammar = layout.context["trees"]
        slots = (name for name in trees.lexicons if name in trees.slots)
        return {
            "initial_trees": _listing(trees, trees.initial),
            "auxiliary_trees": {name: _listing(trees, state) for name, state in trees.auxiliary.items()},
            "lexemes": {name: _count(trees.states[trees.lexicons[name]].filled) for name in slots},
        }


def _covering_size(trees: TreeGrammar) -> int:
    """Return the number of elementary trees with which any production can occur."""
    seen: set[int] = set()
    productions: set[range] = set()
    roots, size, covering = {trees.initial}, 0, 1
    while roots:
        size += 1
        pending, sites = list(roots), set()
        while pending:
            number = pending.pop()
            if number in seen:
                continue
            seen.add(number)
            state = trees.states[number]
            sites.add(state.rule)
            for choice in state.choices:
                pending += choice.below
                if choice.productions not in productions:
                    productions.add(choice.productions)
                    covering = size
        roots = {trees.auxiliary[rule] for rule in sites if rule in trees.auxiliary} - seen
    return covering


def _order_sizes(values: dict[str, Any], given: set[str]) -> None:
    """Move the sizes that were not given, so that min_size <= initial_size <= max_size."""
    names = ["min_size", "initial_size", "max_size"]
    for at, name in enumerate(names):
        for other in given.intersection(names[:at]):
            if name in given and values[name] < values[other]:
                raise SettingsError(f"{name} ({values[name]:,}) must be at least {other} ({values[other]:,}).")
            values[name] = max(values[name], values[other])
        for other in given.intersection(names[at + 1 :]) if name not in given else ():
            values[name] = min(values[name], values[other])


def _count(number: int) -> int | str:
    return number if number < MOST_COUNTED else f"at least {MOST_COUNTED:.0e}"


def _listing(trees: TreeGrammar, state: int) -> dict[str, Any]:
    count = trees.states[state].trees
    shown = [trees.spell(state, number) for number in range(min(count, MOST_SHOWN))]
    return {
        "count": _count(count),
        "with_lexemes": _count(trees.states[state].filled),
        "trees" if count <= MOST_SHOWN else f"first_{MOST_SHOWN}": shown,
    }


@dataclass
class Node:
    """A node of a derivation tree."""

    parent: int  # its position in the list of nodes; -1 for the root
    address: int  # the position in the parent's `tree` where it adjoins
    tree: list[int] = field(default_factory=list)  # the productions in preorder, with lexemes; -1 for the foot
    positions: list[int] = field(default_factory=list)  # of its words in the genotype


def derivation_tree(grammar: Grammar, genotype: Sequence[int]) -> list[Node]:
    """Return the nodes of a valid genotype, each after its parent."""
    adjoin, arities = len(grammar.productions), grammar.arities
    foot = adjoin + len(grammar.rules)
    nodes, owners = [Node(-1, 0)], [0]
    for position, word in enumerate(genotype):
        owner = owners.pop()
        node = nodes[owner]
        if word < adjoin:
            node.tree.append(word)
            owners += [owner] * arities[word]
        elif word < foot:
            owners.append(len(nodes))
            nodes.append(node := Node(owner, len(node.tree)))
        else:
            node.tree.append(-1)
            owners.append(node.parent)
        node.positions.append(position)
    return nodes


def _tokens(trees: TreeGrammar) -> list[tuple[int, int, str]]:
    """Return the rule, the arity and the flags of each word."""
    rules, tokens = trees.grammar.rules, []
    for number, rule in enumerate(rules):
        site = ["SITE"] if rule.name in trees.auxiliary else []
        varies = rule.name in trees.lexicons and trees.states[trees.lexicons[rule.name]].filled > 1
        lexeme = ["LEXEME", "VARIES"] if varies else ["LEXEME"]
        for below in map(references, rule.productions):
            flags = site + (lexeme if trees.slots.issuperset(below) else [])
            tokens.append((number, len(below), " | ".join(flags) or "0"))
    tokens += [(number, 1, flag) for flag in ("ADJOIN", "FOOT") for number in range(len(rules))]
    return [*tokens, (0, 0, "HOLE")]


def _state_tables(trees: TreeGrammar) -> dict[str, Any]:
    states: list[tuple[str, tuple[int, ...]]] = []
    choices: list[tuple[int, ...]] = []
    below: list[int] = []
    for state in trees.states:
        smallest = min(range(len(state.choices)), key=lambda at: state.choices[at].steps, default=0)
        states.append((state.rule, (len(choices), len(state.choices), smallest, min(state.steps, _STEP_CAP))))
        spines = Counter(choice.productions for choice in state.choices)  # a production shares its odds among these
        by_production = _thresholds([len(c.productions) / spines[c.productions] for c in state.choices])
        by_tree = _thresholds([choice.trees for choice in state.choices])
        for choice, *odds in zip(state.choices, by_production, by_tree, strict=True):
            extra = min(choice.steps - state.steps, _STEP_CAP)
            choices.append((choice.productions.start, len(choice.productions), len(below), extra, *odds))
            below += choice.below
    return {"states": states, "choices": choices, "below": below}


def _thresholds(weights: Sequence[float]) -> list[int]:
    """Return where each weight's share of the 32-bit numbers begins."""
    sums = list(accumulate(weights, initial=0))
    return [min(int(start / sums[-1] * 2**32), 2**32 - 1) for start in sums[:-1]]
