"""Static Structured Grammatical Evolution: one list of fixed length for each rule of the unrolled grammar."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from sgec.codegen.render import c_names
from sgec.grammar.analysis import count_derivations
from sgec.grammar.genes import Sized, size_genes
from sgec.grammar.model import Grammar, references
from sgec.grammar.writer import write_grammar
from sgec.representations.base import Gene, Layout, Representation
from sgec.representations.common import REAL_MUTATION, SUBTREE, mutation
from sgec.representations.lists import check_count, integer_list


@dataclass(frozen=True)
class Case:
    """The choices of a rule that lead on to the same rules."""

    choices: list[int]
    calls: list[str]


@dataclass(frozen=True)
class Function:
    """The C function that maps one rule of the unrolled grammar."""

    rule: str
    name: str
    offset: int  # of its gene in the genome
    length: int  # 0 for a rule without a gene
    origins: tuple[int, ...]
    consecutive: bool  # whether the origins are
    cases: list[Case]  # the one with most choices last
    first_option: int


class StaticSge(Representation):
    name = "sge"
    options = (mutation(0.02), SUBTREE, REAL_MUTATION)
    paper = {"subtree": 0.0}
    misfit = "too deep for the genotype. Raise recursion, or use dsge."

    def layout(self, grammar: Grammar, recursion: int) -> Layout:
        sized = size_genes(grammar, recursion)
        rules = sized.unrolled.grammar.by_name
        genes = tuple(Gene(name, length, len(rules[name].productions)) for name, length in sized.lengths.items())
        context = {"sized": sized, "recursion": recursion, "length": sum(sized.lengths.values()), **_functions(sized)}
        largest = max(gene.choices for gene in genes) - 1
        return Layout("representations/sge.c.j2", largest, context, genes, fixed_length=True)

    def flatten(self, layout: Layout, genotype: Sequence[Any]) -> list[int]:
        check_count(layout.genes, genotype)
        return [value for values in map(integer_list, layout.genes, genotype) for value in values]

    def unflatten(self, layout: Layout, words: list[int]) -> list[list[int]]:
        ends = list(accumulate(gene.length or 0 for gene in layout.genes))
        return [words[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def describe(self, grammar: Grammar, layout: Layout) -> dict[str, Any]:
        unrolled = layout.context["sized"].unrolled
        return {
            "recursion": layout.context["recursion"],
            "unrolled": write_grammar(unrolled.as_written()).splitlines(),
            "integers": layout.context["length"],
            "derivations": count_derivations(unrolled.grammar),
        }


def _functions(sized: Sized) -> dict[str, Any]:
    rules = sized.unrolled.grammar.rules
    names = c_names([rule.name for rule in rules])
    index = {rule.name: at for at, rule in enumerate(rules)}
    functions: list[Function] = []
    options: list[tuple[int, int]] = []  # for each production: its origin, and where its children start
    below: list[int] = []
    offset = 0
    for rule in rules:
        origins, length = sized.unrolled.origins[rule.name], sized.lengths.get(rule.name, 0)
        groups = defaultdict(list)
        for choice, production in enumerate(rule.productions):
            groups[tuple(references(production))].append(choice)
        cases = [Case(choices, [names[name] for name in called]) for called, choices in groups.items()]
        cases.sort(key=lambda case: len(case.choices))
        consecutive = origins[-1] - origins[0] == len(origins) - 1
        functions.append(
            Function(rule.name, names[rule.name], offset, length, origins, consecutive, cases, len(options))
        )
        offset += length
        for origin, production in zip(origins, rule.productions, strict=True):
            options.append((origin, len(below)))
            below += [index[name] for name in references(production)]
    return {"functions": functions, "alternatives": options, "below": below}
