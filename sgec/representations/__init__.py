"""Genotypes: how to create, vary and map them. Each representation is one module here and one template."""

from functools import cache
from importlib import import_module

from sgec.options import one_of
from sgec.representations.base import Representation

# name: (module, class)
_REGISTRY = {
    "sge": ("sge", "StaticSge"),
    "dsge": ("dsge", "DynamicSge"),
    "psge": ("psge", "ProbabilisticSge"),
    "copsge": ("psge", "CoevolutionaryPsge"),
    "cfggp": ("cfggp", "CfgGp"),
    "tag3p": ("tag3p", "Tag3p"),
    "ge": ("ge", "GrammaticalEvolution"),
    "pige": ("ge", "PositionIndependentGe"),
    "chorus": ("ge", "Chorus"),
    "whge": ("whge", "WeightedHierarchicalGe"),
}

REPRESENTATIONS = tuple(_REGISTRY)


@cache
def representation_named(name: str) -> Representation:
    module, kind = _REGISTRY[one_of("representation", name, REPRESENTATIONS)]
    return getattr(import_module(f"{__name__}.{module}"), kind)()
