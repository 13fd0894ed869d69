"""The helpers as operations of the default grammar. Their types are found by calling them on values of each type."""

import ast
import logging
from itertools import islice, product
from typing import Any

from sgec.domains.programs.evaluator import Machine, Refused, Suite
from sgec.domains.programs.helpers import Helpers
from sgec.domains.programs.language import Language
from sgec.domains.programs.printing import parse_program
from sgec.domains.programs.values import Failure
from sgec.errors import listing
from sgec.grammar.model import Grammar, Rule
from sgec.synthesis.examples import item_type, type_of
from sgec.synthesis.operations import Operation

_SAMPLES: dict[str, list[Any]] = {
    "int": [3, 1, 12, 2],
    "float": [1.5, 0.25, 7.5, 2.5],
    "bool": [True, False, True, False],
    "char": ["a", "B", "7", "e"],
    "str": ["a b", "Hello", "12", "level"],
}
_CASES = 4
_MOST_TRIED, _MOST_KEPT = 500, 4  # signatures of one function
_WEIGHT = 8  # of a function, shared among its signatures
_NO_WORDS = Grammar((Rule("nothing", ((),)),))


def helper_operations(helpers: Helpers, types: list[str]) -> list[Operation]:
    """`types` are the grammar's, with the likeliest for a parameter first."""
    definitions = [node for node in parse_program(helpers.native_source).body if isinstance(node, ast.FunctionDef)]
    operations = [(type_of(value), name, 2) for name, value in helpers.constants.items()]
    names = {kind: f"value_{at}" for at, kind in enumerate(types)}
    cases = [tuple(_sample(kind, case) for kind in types) for case in range(_CASES)]
    unused = [name for name in helpers.foreign if f"def {name}(" in helpers.source]
    if definitions:
        with Machine(
            Suite.without_outputs(Language(tuple(names.values()), helpers=helpers), cases), _NO_WORDS
        ) as machine:
            for definition in definitions:
                found = _signatures(machine, definition, names)
                operations += [(kind, text, _WEIGHT // len(found)) for kind, text in found]
                unused += [] if found else [definition.name]
    if unused:
        logging.getLogger("sgec").warning(
            "The default grammar leaves out these helpers, which do not run natively or fit none of its types: %s.",
            listing(unused),
        )
    return [(kind, text, weight) for kind, text, weight in operations if kind and kind in types]


def _sample(kind: str, case: int) -> Any:
    item = item_type(kind)
    return [_sample(item, case + at) for at in range(case % _CASES + 2)] if item else _SAMPLES[kind][case % _CASES]


def _signatures(machine: Machine, definition: ast.FunctionDef, names: dict[str, str]) -> list[tuple[str, str]]:
    """Return the type of each call that mostly succeeds, and its text."""
    count = len(definition.args.args) - len(definition.args.defaults)
    tried = sorted(islice(product(names, repeat=count), _MOST_TRIED), key=lambda kinds: len(set(kinds)))
    found = []
    for kinds in tried:
        try:
            results = machine.run(f"{definition.name}({', '.join(names[kind] for kind in kinds)})")
        except Refused:
            return []
        if Failure.UNSUPPORTED in results:
            continue
        values = [result for result in results if not isinstance(result, Failure)]
        result = item_type(type_of(values) or "")
        if 2 * len(values) > len(results) and result and result in names:
            found.append((result, f"{definition.name}({', '.join(f'<{kind}>' for kind in kinds)})"))
    return found[:_MOST_KEPT]
