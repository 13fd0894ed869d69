"""Settings and checks that several representations share."""

from collections.abc import Sequence
from operator import index
from typing import Any

from sgec.codegen.tables import tabulate
from sgec.errors import DataError, SettingsError, listing
from sgec.grammar.analysis import height_within
from sgec.grammar.model import Grammar
from sgec.options import Option
from sgec.representations.base import Gene

MOST_STEPS = 4_194_304
DEEPEST_DEFAULT = 200

SUBTREE = Option("subtree", float, 0.6, "Share of variation that works on subtrees, not on the lists.", high=1)
MAX_DEPTH = Option("max_depth", int, 17, "Greatest height of a derivation tree.", 1, MOST_STEPS)
INITIAL_DEPTH = Option("initial_depth", int, 6, "Greatest height of a tree in the first population.", 1, MOST_STEPS)
MAX_STEPS = Option("max_steps", int, 1000, "Most productions in a derivation.", 1, MOST_STEPS)


def mutation(default: float) -> Option:
    return Option("mutation", float, default, "Mutation rate; its unit depends on the representation.", high=1)


def fit_tree_limits(grammar: Grammar, values: dict[str, Any], given: set[str]) -> dict[str, Any]:
    """Raise the default limits on trees until the grammar has room to vary, and refuse given ones that leave none."""
    tables = tabulate(grammar)
    start = tables.rules[0]
    # A list grows one item for each level, so it needs more of them than a tree does.
    for_lists = height_within(grammar, MAX_STEPS.default, DEEPEST_DEFAULT) if start.recursive else 0
    for name, least, roomy in [
        ("max_depth", start.height, max(start.height + 12, for_lists)),
        ("initial_depth", start.height, start.height + 3),
        ("max_steps", start.size, min(MOST_STEPS, 20 * start.size)),
    ]:
        if name in values and name not in given:
            values[name] = max(values[name], roomy)
        if values.get(name, least) < least:
            raise SettingsError(f"{name} is {values[name]:,}, but the grammar's simplest sentences need {least:,}.")
    if "max_depth" in values and "initial_depth" in values:
        values["initial_depth"] = min(values["initial_depth"], values["max_depth"])
    return values


def check_lists(genes: Sequence[Gene], genotype: Sequence[Any]) -> list[list[int]]:
    """Check a genotype that is written as a list for each gene."""
    if len(genotype) != len(genes):
        names = listing([gene.name for gene in genes])
        raise DataError(f"The genotype has {len(genotype)} lists, but there are {len(genes)} genes: {names}.")
    lists = []
    for gene, values in zip(genes, genotype, strict=True):
        try:
            lists.append(list(map(index, values)))
            if min(lists[-1], default=0) < 0:
                raise TypeError
        except TypeError:
            raise DataError(f"Gene <{gene.name}> must be a list of whole numbers from 0, not {values!r}.") from None
        if gene.length is not None and len(lists[-1]) != gene.length:
            raise DataError(f"Gene <{gene.name}> has {len(lists[-1])} integers, but its length is {gene.length}.")
        if max(lists[-1], default=0) >= gene.choices:
            raise DataError(f"Gene <{gene.name}> holds {max(lists[-1])}, but its choices are 0 to {gene.choices - 1}.")
    return lists
