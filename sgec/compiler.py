"""The compiler's driver: BNF text -> Grammar -> Layout -> C source -> a loaded module."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from sgec.codegen.build import Source
from sgec.codegen.render import render
from sgec.codegen.tables import tabulate
from sgec.errors import SettingsError
from sgec.files import FilePath
from sgec.grammar.analysis import cycles
from sgec.grammar.dialects import find_dialect
from sgec.grammar.directives import Directive, read_directives, starting_at, with_first_choices
from sgec.grammar.genes import try_size_genes
from sgec.grammar.model import Grammar
from sgec.grammar.reader import read_grammar, read_text
from sgec.options import Option, take
from sgec.representations import REPRESENTATIONS, representation_named
from sgec.representations.base import Layout, Representation

PAPER_RECURSION = 6
DEEPEST_DEFAULT = 96
# Integers and genes. Past the first pair a static genotype is slow to copy or to compile, and dynamic SGE is chosen.
COMFORTABLE = (65_536, 1_000)
CHEAP = (4_096, 250)

COMPILE_OPTIONS = (
    Option(
        "representation",
        str,
        None,
        "The genotype. Default: sge, or dsge if that would be too large.",
        choices=REPRESENTATIONS,
    ),
    Option(
        "recursion", int, None, "Levels to which static SGE unrolls recursion. Default: 6, or more if that is cheap."
    ),
    Option(
        "dialect",
        object,
        None,
        "Read it as ebnf or lark, or as ponyge2, sge3, grape or geva does. Default: by the file's ending.",
    ),
    Option("variables", int, None, "The value of GE_RANGE:dataset_n_vars, where no table gives it.", low=1),
)

# Those that a line of the grammar may set.
MAPPER_OPTIONS = tuple(option for option in COMPILE_OPTIONS if option.name in ("representation", "recursion"))

log = logging.getLogger("sgec")


@dataclass(frozen=True)
class GrammarText:
    """A grammar as the user wrote it, with what is needed to read it."""

    text: str
    file: str = "<grammar>"
    dialect: str | None = None
    variables: int | None = None
    # A sub-grammar: that of one rule, or that of some choices of the start rule.
    start: str | None = None
    choices: tuple[int, ...] | None = None

    @property
    def directives(self) -> tuple[Directive, ...]:
        return read_directives(self.text, self.file)


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a mapper."""

    source: GrammarText
    representation: str
    recursion: int


@cache
def bundled_text(name: str) -> str:
    """Return a file of the grammars folder."""
    return files("sgec.grammars").joinpath(name).read_text(encoding="utf-8")


def find_grammar(grammar: FilePath, dialect: str | None = None, variables: int | None = None) -> GrammarText:
    """Take BNF text, the path of a file, or the name of a bundled grammar."""
    if not isinstance(grammar, str | os.PathLike):
        raise SettingsError(f"A grammar is a path or BNF text, not {type(grammar).__name__}.")
    name = os.fspath(grammar)
    find_dialect(dialect, name)  # which refuses an unknown one
    if not os.path.exists(name) or os.path.isdir(name):
        if isinstance(grammar, str) and any(sign in name for sign in ("::=", "\n", '"')):
            return GrammarText(name, "<grammar>", dialect, variables)
        bundled = name.removesuffix(".bnf") + ".bnf"
        if any(entry.name == bundled for entry in files("sgec.grammars").iterdir()):
            if name == bundled:
                log.info("There is no file %s here: using the bundled grammar of that name.", name)
            return GrammarText(bundled_text(bundled), bundled, dialect, variables)
    return GrammarText(read_text(name), name, dialect, variables)


@lru_cache(maxsize=32)
def parse(source: GrammarText) -> Grammar:
    if source.choices is not None:
        return with_first_choices(parse(replace(source, choices=None)), source.choices)
    if source.start is not None:
        return starting_at(parse(replace(source, start=None)), source.start)
    return read_grammar(source.text, source.file, dialect=source.dialect, variables=source.variables)


def asked_mapper(directives: Iterable[Directive]) -> dict[str, Any]:
    """Return the representation and the recursion that lines of a grammar ask for."""
    asked: dict[str, Any] = {}
    for directive in directives:
        try:
            asked |= take(MAPPER_OPTIONS, dict(directive.values))
        except SettingsError as error:
            raise directive.error(str(error)) from None
    return asked


def choose_recipe(
    source: GrammarText,
    representation: str | None,
    recursion: int | None,
    defaults: Mapping[str, Any] | None = None,
    preset: bool = False,
) -> Recipe:
    """Take the user's choice, or else the grammar's, or else the `defaults`. A preset ignores the grammar's."""
    if representation is None and recursion is None:
        lines = [] if preset else [directive for directive in source.directives if directive.rule is None]
        chosen = asked_mapper(lines) or defaults or {}
        representation, recursion = chosen.get("representation"), chosen.get("recursion")
    if representation not in (None, "sge") and recursion is not None:
        raise SettingsError(f"recursion is a setting of static SGE (sge), not of {representation}.")
    if recursion is not None or representation not in (None, "sge"):
        return Recipe(source, representation or "sge", PAPER_RECURSION if recursion is None else recursion)
    grammar, level = parse(source), PAPER_RECURSION
    if representation is None and not _fits(grammar, level, *COMFORTABLE):
        log.info("A static genotype for this grammar would be too large: using dynamic SGE (dsge).")
        return Recipe(source, "dsge", level)
    # Six levels of a list are only eight items, and more of those cost little.
    while not preset and cycles(grammar) and level < DEEPEST_DEFAULT and _fits(grammar, 2 * level, *CHEAP):
        level *= 2
    return Recipe(source, "sge", level)


def _fits(grammar: Grammar, level: int, integers: int, genes: int) -> bool:
    sized = try_size_genes(grammar, level)
    return not isinstance(sized, str) and sum(sized.lengths.values()) <= integers and len(sized.lengths) <= genes


@lru_cache(maxsize=32)
def lay_out(recipe: Recipe) -> Layout:
    return representation_named(recipe.representation).layout(parse(recipe.source), recipe.recursion)


def generate(grammar: Grammar, representation: Representation, layout: Layout) -> Source:
    code = render(
        layout.template,
        representation=representation.name,
        options=representation.options,
        tables=tabulate(grammar),
        word_size=next(size for size in (1, 2, 4) if layout.largest_word < 256**size),
        fixed_length=layout.fixed_length,
        **layout.context,
    )
    return Source("mapper", code, "const void *mapper(void);\n" + layout.declarations, ("-ftree-vectorize",))
