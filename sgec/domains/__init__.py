"""What a phenotype means. Each domain is one module here and one template."""

import os
from collections.abc import Callable
from importlib import import_module
from typing import Any

from sgec.codegen.build import Source
from sgec.domains.base import Problem
from sgec.errors import GrammarError, SettingsError
from sgec.grammar.model import Grammar
from sgec.options import one_of

# The domains that a grammar alone can be compiled for, in the order in which they are tried.
DOMAINS = ("ant", "boolean", "regression")


def is_c_file(domain: Any) -> bool:
    """Whether a `domain` option is the path of a user's file, and not a name."""
    return isinstance(domain, os.PathLike) or (isinstance(domain, str) and ("." in domain or os.sep in domain))


def evaluator_source(domain: str, grammar: Grammar) -> Source:
    """Return the evaluator that `sgec compile --domain` builds, for a domain's name or a C file."""
    if is_c_file(domain):
        from sgec.domains.c.problem import source_for

        return source_for(domain, grammar)
    if domain in ("regression", "classification"):  # only a table tells the second from the first
        from sgec.domains.table.problem import source_for as table_source

        return table_source(grammar, classes=domain == "classification")
    module = import_module(f"{__name__}.{one_of('domain', domain, DOMAINS)}")
    return getattr(module, domain.title()).source_for(grammar)


def detect_domain(grammar: Grammar) -> str | None:
    """Return the first domain that the grammar's sentences fit."""
    for name in DOMAINS:
        try:
            evaluator_source(name, grammar)
        except GrammarError:
            continue
        return name
    return None


def as_problem(problem: Problem | Callable[[str], Any]) -> Problem:
    """Take a problem, or a function of the phenotype to minimise."""
    if isinstance(problem, Problem):
        return problem
    if not callable(problem):
        raise SettingsError(f"Expected a problem, such as sgec.Ant(), or a fitness function, not {problem!r}.")
    from sgec.domains.function import Function

    return Function(problem)
