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

# The domains that a grammar alone can be compiled for, in the order in which they are tried. name: (module, class)
_REGISTRY = {
    "ant": ("ant", "Ant"),
    "boolean": ("boolean", "Boolean"),
    "regression": ("regression", "Regression"),
}

DOMAINS = tuple(_REGISTRY)


def domain_named(name: str) -> type[Problem]:
    module, kind = _REGISTRY[one_of("domain", name, DOMAINS)]
    return getattr(import_module(f"{__name__}.{module}"), kind)


def is_c_file(domain: Any) -> bool:
    """Whether a `domain` option is the path of a user's file, and not a name."""
    return isinstance(domain, os.PathLike) or (isinstance(domain, str) and ("." in domain or os.sep in domain))


def evaluator_source(domain: str, grammar: Grammar) -> Source:
    """Return the evaluator that `sgec compile --domain` builds, for a domain's name or a C file."""
    if is_c_file(domain):
        from sgec.domains.c.problem import source_for

        return source_for(domain, grammar)
    if domain == "classification":  # never detected, since only a table tells it from regression
        from sgec.domains.regression import Classification

        return Classification.source_for(grammar)
    return domain_named(domain).source_for(grammar)


def detect_domain(grammar: Grammar) -> str | None:
    """Return the first domain that the grammar's sentences fit."""
    for name in DOMAINS:
        try:
            domain_named(name).source_for(grammar)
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
