"""What the names in a program mean."""

import builtins
import keyword
from dataclasses import dataclass
from typing import Any

from sgec.codegen.build import declarations_in
from sgec.domains.programs.helpers import NO_HELPERS, Helpers
from sgec.domains.programs.opening import read_opening
from sgec.domains.programs.values import encode
from sgec.domains.programs.vocabulary import BUILTINS, MATH_CONSTANTS, builtins_for, spellings
from sgec.errors import SettingsError
from sgec.grammar.model import Grammar

DEFAULT_STEPS = 10_000
MOST_STEPS = 10_000_000
MOST_INPUTS = 1000
DECLARATIONS = declarations_in("domains/programs/definition.h")
# The compiler would copy a value as one vector, which stalls when its halves were written apart.
FLAGS = ("-fno-tree-slp-vectorize",)

# PonyGE2's loops end when their counter passes the first, or the second is set.
LOOP_CONSTANTS = {"loopBreakConst": 1500, "stop.value": False}

_PLAIN, _BUILTIN, _METHOD, _CONSTANT, _OPENED, _HELPER, _FOREIGN = range(7)  # `SymbolKind` in definition.h
_TEXT_PADDING = 64


@dataclass(frozen=True)
class Language:
    inputs: tuple[str, ...]
    outputs: tuple[str, ...] = ()  # the variables in which statements that do not return leave their results
    memory: tuple[str, ...] = ()  # the variables that persist between calls
    helpers: Helpers = NO_HELPERS
    steps: int = DEFAULT_STEPS  # for each call

    def __post_init__(self) -> None:
        variables = (*self.inputs, *self.memory)
        for name in (*variables, *self.outputs):
            if not name.isidentifier() or keyword.iskeyword(name):
                raise SettingsError(f"{name!r} cannot be the name of a variable in a program.")
        if len(set(variables)) < len(variables):
            raise SettingsError(f"The names of a program's inputs must differ: {', '.join(variables)}.")
        if len(variables) > MOST_INPUTS:
            raise SettingsError(f"A program can have up to {MOST_INPUTS:,} inputs, not {len(variables):,}.")
        if not 1 <= self.steps <= MOST_STEPS:
            raise SettingsError(f"steps must be from 1 to {MOST_STEPS:,} for a program, not {self.steps:,}.")

    @property
    def constants(self) -> dict[str, Any]:
        return {**MATH_CONSTANTS, **LOOP_CONSTANTS, **self.helpers.constants}

    def native(self, ffi: Any, grammar: Grammar) -> tuple[Any, list[Any]]:
        """Return a `Definition *`, and what it points into."""
        variables = (*self.inputs, *self.memory)
        meanings = self._meanings(grammar)
        taken = {*variables, *(name for name, (kind, _) in meanings.items() if kind != _PLAIN)}
        opening, initial = read_opening(
            grammar, taken, {name for name in meanings if meanings[name][0] == _BUILTIN} - set(variables)
        )
        meanings.update({name: (_OPENED, place) for place, name in enumerate(initial, len(self.constants))})
        names = list(dict.fromkeys([*variables, *self.outputs, "key", "reverse", *meanings]))
        texts = [padded(ffi, name.removeprefix(".")) for name in names]
        rows = [(text, *meanings.get(name, (_PLAIN, 0))) for name, text in zip(names, texts, strict=True)]
        fields = {
            "symbols": ffi.new("Symbol[]", rows),
            "symbol_count": len(rows),
            "input_count": len(self.inputs),
            "memory_count": len(self.memory),
            "outputs": ffi.new("uint32_t[]", [names.index(name) for name in self.outputs]),
            "output_count": len(self.outputs),
            "key_symbol": names.index("key"),
            "reverse_symbol": names.index("reverse"),
            "helpers": padded(ffi, self.helpers.native_source),
            "opening": padded(ffi, opening),
            "constants": ffi.from_buffer("int64_t[]", encode((*self.constants.values(), *initial.values()))),
            "steps": self.steps,
        }
        definition = ffi.new("Definition *", fields)
        return definition, [definition, fields, texts]

    def _meanings(self, grammar: Grammar) -> dict[str, tuple[int, int]]:
        """Return each name's kind and index. As in Python, the helpers' names hide the built-in ones."""
        places = {row.name: place for place, row in enumerate(builtins_for(grammar, self.helpers))}
        # The reader knows a name of the language sooner than another.
        meanings = {name: (_PLAIN, 0) for name in sorted(spellings(grammar).whole) if not keyword.iskeyword(name)}
        foreign = [*dir(builtins), "math", *(row.name for row in BUILTINS if not row.name.startswith("."))]
        meanings.update({name: (_FOREIGN, 0) for name in foreign if not keyword.iskeyword(name)})
        meanings.update({name: (_METHOD if name[0] == "." else _BUILTIN, place) for name, place in places.items()})
        meanings.update(dict.fromkeys(self.helpers.foreign, (_FOREIGN, 0)))
        meanings.update({name: (_CONSTANT, place) for place, name in enumerate(self.constants)})
        meanings.update({name: meanings.get(original, (_FOREIGN, 0)) for name, original in self.helpers.aliases})
        meanings.update(dict.fromkeys(self.helpers.functions, (_HELPER, 0)))
        del meanings["__debug__"]  # which cannot be assigned
        return meanings


def padded(ffi: Any, text: str) -> Any:
    """Return text as the reader needs it, with bytes to spare after its end."""
    return ffi.new("char[]", text.encode(errors="surrogatepass") + bytes(_TEXT_PADDING))
