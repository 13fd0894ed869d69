"""A grammar's words as they apply to one table: its columns, its forms and its categories."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.build import Extension
from sgec.domains.lexicon import formula_lexicon
from sgec.domains.table.native import compiled_primitives, op_numbers
from sgec.expressions.binding import Binding
from sgec.expressions.constants import filled
from sgec.expressions.evaluation import ABSENT
from sgec.expressions.forms import forms_of
from sgec.expressions.primitives import BY_NAME, NUMBERS, Primitive, called
from sgec.expressions.printing import quoted, write
from sgec.expressions.reading import read
from sgec.expressions.tree import Node, substitute
from sgec.expressions.vocabulary import Functions, Vocabulary


@dataclass(frozen=True)
class Language:
    vocabulary: Vocabulary
    binding: Binding
    x: NDArray[Any]  # the training rows, which the forms take their numbers from
    functions: Functions
    categories: Mapping[str, int]
    _lexicons: dict[Any, Any] = field(default_factory=dict)

    @cached_property
    def fits(self) -> bool:
        """Whether sentences can have constants to be fitted."""
        return self.vocabulary.fits(self.binding.columns)

    @cached_property
    def expansions(self) -> dict[str, str]:
        """The text that each form such as age.scaled stands for."""
        columns = self.binding.columns
        names = {word.partition(".")[0] for word in self.vocabulary.forms} & columns.keys()
        forms = {name: forms_of(name, self.x[:, columns[name]]) for name in sorted(names)}
        return {f"{name}.{form}": text for name in forms for form, text in forms[name].items()}

    @cached_property
    def _function_names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.functions)

    def read(self, text: str) -> Node:
        return read(text, self.binding.columns, self._function_names)

    def expanded(self, tree: Node) -> Node:
        """Return a sentence with its forms written out."""
        return substitute(tree, self._expansion_trees) if self.expansions else tree

    @cached_property
    def _expansion_trees(self) -> dict[str, Node]:
        return {name: self.read(text) for name, text in self.expansions.items()}

    def printed(self, sentence: str, values: Sequence[float]) -> str:
        """Return a sentence with its numbers."""
        return write(filled(self.expanded(self.read(sentence)), values))

    def own_functions(self, extension: Extension) -> dict[str, Any]:
        """Return the user's C functions, as functions of arrays."""
        return {name: np.vectorize(getattr(extension.lib, f"user_{name}"), "d") for name in self._function_names}

    def lexicon(self, extension: Extension) -> tuple[Any, list[Any]]:
        """Return the native reader's words. It knows each compiled function, even if the grammar lacks it."""
        if extension.path not in self._lexicons:
            primitives = compiled_primitives(self.vocabulary.primitives, self.fits)
            ops = op_numbers(extension, primitives)
            calls = {name: row for row in primitives for name in _plain_names(row)} | dict(self.vocabulary.calls)
            texts = {quoted(text): text for text in self.categories} | dict(self.vocabulary.texts)
            self._lexicons[extension.path] = formula_lexicon(
                extension,
                self.binding,
                {name: (ops[row], row.arity) for name, row in calls.items()},
                numbers=NUMBERS | {literal: self.categories.get(text, ABSENT) for literal, text in texts.items()},
                fits=self.fits,
                expansions=self.expansions,
            )
        return self._lexicons[extension.path]


def _plain_names(primitive: Primitive) -> list[str]:
    if primitive.name not in BY_NAME:
        return []
    return [name for name in primitive.spellings if name.isidentifier() and called(name) is primitive]
