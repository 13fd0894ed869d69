"""From a user's table and options to a problem. What this needs is imported late, since most runs have no table."""

import logging
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from sgec.domains import is_c_file
from sgec.domains.base import Problem
from sgec.errors import SettingsError, counted, listing
from sgec.grammar.model import Grammar
from sgec.options import one_of

if TYPE_CHECKING:
    from sgec.data.roles import Wanted
    from sgec.data.source import Column
    from sgec.data.tables import Table

# Reads the run's grammar, given the value of GE_RANGE:dataset_n_vars.
ReadGrammar = Callable[[int | None], Grammar]

TABLE_DOMAINS = ("regression", "classification", "boolean")

log = logging.getLogger("sgec")


def from_table(
    data: Any,
    target: Any = None,
    inputs: Any = None,
    ignore: Any = None,
    weight: Any = None,
    sigma: Any = None,
    test: Any = None,
    drop_missing: bool = False,
    first_row: str | None = None,
    count_target: bool = False,
    ordered: bool = False,
    metric: str | None = None,
    starts: Any = None,
    dtype: str = "float64",
    operators: Any = None,
    max_nodes: int | None = None,
    noise: str | None = None,
    units: Any = None,
    domain: Any = None,
    read_grammar: ReadGrammar | None = None,
    one_formula: bool = False,
) -> Problem:
    """`data` and `test` are files, DataFrames or pairs (x, y). `domain` is one's name, or a C file of functions.

    Checkpoints of version 1 give `one_formula`: it is `ordered` if the target turns out to hold classes.
    """
    from sgec.data.pairs import read_data
    from sgec.problems.targets import SeveralTargets, TargetMaker

    given = {
        "metric": metric,
        "starts": _numbers(starts),
        "operators": operators,
        "max_nodes": max_nodes,
        "units": units,
        "noise": noise,
    }
    options = {"dtype": dtype} | {name: value for name, value in given.items() if value is not None}
    if is_c_file(domain):
        from sgec.domains.c.problem import c_functions

        options["functions"], domain = c_functions(domain), None
        if not read_grammar:
            raise SettingsError("Name a grammar that calls the C file's functions: the default grammar does not.")
    if ordered:
        if domain not in (None, "classification"):
            raise SettingsError(f"ordered is for classes, and does not apply in the {domain} domain.")
        domain = "classification"
    if weight is not None and sigma is not None:
        raise SettingsError("Give weight or sigma, not both.")

    reading = {"target": target, "inputs": inputs, "ignore": ignore, "weight": weight if sigma is None else sigma}
    wanted = _used_by(read_grammar) if read_grammar else None
    table, held_out = read_data(data, test, drop_missing=drop_missing, first_row=first_row, wanted=wanted, **reading)
    if units is not None and len(table.schema.targets) > 1:
        raise SettingsError("With units, each target needs a grammar of its own: give one target in each run.")
    grammar = read_grammar(len(table.names)) if read_grammar else None
    texts = [variable.name for variable in table.schema.inputs if variable.values]
    if grammar and texts and not _has_text(grammar):
        raise SettingsError(
            f"The input {texts[0]!r} holds text, which a grammar can only use in a condition such as "
            f'(x == "a"). Add one to the grammar, or leave the column out.'
        )
    maker = TargetMaker(table, held_out, grammar, options, sigma is not None, count_target, ordered or one_formula)
    chosen = maker.domains(domain and one_of("domain for a table", domain, TABLE_DOMAINS))
    _announce(table, chosen)
    problems = [maker.problem(index, name) for index, (name, _) in enumerate(chosen)]
    return problems[0] if len(problems) == 1 else SeveralTargets(problems)


def _numbers(starts: Any) -> Any:
    if not isinstance(starts, str):
        return starts
    try:
        return [float(each) for each in starts.split(",")]
    except ValueError:
        raise SettingsError(f"starts takes numbers between commas, such as 500,1e-4; not {starts!r}.") from None


def _used_by(read_grammar: ReadGrammar) -> "Wanted":
    """Return the test of whether a grammar needs a column that would be left out, or cannot use one."""
    from sgec.data.cells import Kind
    from sgec.expressions.binding import identifiers
    from sgec.grammar.words import words

    @cache
    def names() -> set[str]:
        return {word.text.partition(".")[0] for word in words(read_grammar(2))}

    @cache
    def chooses_its_columns() -> bool:
        """Without dataset_n_vars, its x[3] must stay the column that it was written for."""
        return [rule.productions for rule in read_grammar(2).rules] == [
            rule.productions for rule in read_grammar(3).rules
        ]

    def is_used(column: "Column") -> bool | None:
        if column.kind is Kind.TEXT and not _has_text(read_grammar(2)):
            return False
        if column.name and names() & {column.name, identifiers([column.name])[0]}:
            return True
        has_numbers = column.kind is Kind.NUMBER and (not column.sample or any(column.sample))
        return True if has_numbers and chooses_its_columns() else None

    return is_used


@lru_cache(maxsize=4)
def _has_text(grammar: Grammar) -> bool:
    from sgec.grammar.words import words

    return any(word.text.startswith(("'", '"')) for word in words(grammar))


def _announce(table: "Table", domains: list[tuple[str, str]]) -> None:
    source = f"from {counted(len(table.names), 'column')} in {counted(len(table.y), 'row')}"
    targets: dict[tuple[str, str], list[str]] = {}
    for target, choice in zip(table.schema.targets, domains, strict=True):
        targets.setdefault(choice, []).append(repr(target.name))
    for (domain, reason), names in targets.items():
        log.info("Fitting %s %s, in the %s domain%s.", listing(names), source, domain, reason and f": {reason}")
