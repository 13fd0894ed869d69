"""PSGE and Co-PSGE (Mégane, Lourenço and Machado): dynamic SGE whose codons pick productions by probabilities."""

from collections.abc import Sequence
from itertools import accumulate, islice, pairwise
from typing import Any

from sgec.errors import DataError
from sgec.options import Option
from sgec.representations.base import Gene, Layout
from sgec.representations.common import MAX_STEPS, mutation
from sgec.representations.dsge import SHARED, DynamicSge
from sgec.representations.lists import ONE, check_count, join_lists, rate_lists, rate_words, split_lists, unit_list

_BOTH = (
    mutation(0.05),
    Option("codon_step", float, 0.5, "Standard deviation of a codon's mutation.", high=1000),
    MAX_STEPS,
    *SHARED,
)


class ProbabilisticSge(DynamicSge):
    """The genotype is a list of codons for each rule, one list of all the productions' probabilities, and under
    adaptive mutation one of the rules' rates. If the probabilities are left out, they are equal."""

    name = "psge"
    options: tuple[Option, ...] = (
        *_BOTH,
        Option("learning_factor", float, 0.01, "How far a generation moves the shared probabilities.", high=0.99),
    )
    # The authors count the root's depth as 0, so their 10 is a height of 11.
    paper = {"population": 1000, "elites": 100, "initial_depth": 11, "max_depth": 11, "max_steps": 10_000}
    template = "representations/psge.c.j2"
    probabilities = "shared"

    def flatten(self, layout: Layout, genotype: Sequence[Any]) -> list[int]:
        genes = layout.genes
        check_count(genes, genotype, more=2)
        lists = [
            [min(int(codon * ONE), ONE - 1) for codon in unit_list(f"Gene <{gene.name}>", codons)]
            for gene, codons in zip(genes, genotype, strict=False)
        ]
        count = sum(gene.choices for gene in genes)
        rest = genotype[len(genes) :]
        probabilities = unit_list("The probabilities", rest[0], count) if len(rest) else [1.0] * count
        return join_lists(lists) + _running_sums(genes, probabilities) + rate_words(genes, rest[1:])

    def unflatten(self, layout: Layout, words: list[int]) -> list[Any]:
        lists, trailer = split_lists(layout.genes, words)
        rest = iter(trailer)
        probabilities = [
            (after - before) / ONE
            for gene in layout.genes
            for before, after in pairwise([0, *islice(rest, gene.choices)])
        ]
        return [*([codon / ONE for codon in codons] for codons in lists), probabilities, *rate_lists(list(rest))]


class CoevolutionaryPsge(ProbabilisticSge):
    name = "copsge"
    options = (
        *_BOTH,
        Option("grammar_mutation", float, 0.05, "Probability that a production's probability mutates.", high=1),
        Option("grammar_step", float, 0.5, "Standard deviation of that mutation.", high=1000),
    )
    probabilities = "evolved"


def _running_sums(genes: Sequence[Gene], probabilities: list[float]) -> list[int]:
    words, rest = [], iter(probabilities)
    for gene in genes:
        sums = list(accumulate(islice(rest, gene.choices)))
        if not sums[-1]:
            raise DataError(f"The probabilities of <{gene.name}> are all 0.")
        words += [round(value / sums[-1] * ONE) for value in sums]
    return words
