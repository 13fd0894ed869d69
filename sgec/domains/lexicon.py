"""The names that formulas may use, for templates/reader/formulas.h. Tables and truth tables share it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from sgec.codegen.build import Extension
from sgec.codegen.lexicon import Meaning, build_lexicon
from sgec.expressions import primitives
from sgec.expressions.binding import Binding

_NONE: Mapping[str, Any] = MappingProxyType({})
_NO_COLUMN = -1


def formula_lexicon(
    native: Extension,
    binding: Binding,
    calls: Mapping[str, tuple[int, int]],
    *,
    numbers: Mapping[str, float] = _NONE,
    fits: bool = False,
    expansions: Mapping[str, str] = _NONE,
) -> tuple[Any, list[Any]]:
    """Return the array of `Word`, and the arrays that it points into.

    `calls` gives each function's op and arity. `numbers` gives the value of names such as pi, and of quoted texts.
    With `fits`, formulas may have constants to be fitted. `expansions` gives the operand that a name stands for.
    """
    lib = native.lib
    meanings = {(name, lib.CALLED): Meaning(op, arity) for name, (op, arity) in calls.items()}
    if fits:
        meanings |= {(name, lib.BARE): Meaning(lib.OP_FITTED, number=1.0) for name in primitives.PLACEHOLDERS}
        meanings["c", lib.INDEXED] = Meaning(lib.OP_FITTED)
        meanings[primitives.TUNED, lib.CALLED] = Meaning(lib.OP_TUNED, 1)
        meanings[primitives.FIT, lib.CALLED] = Meaning(lib.ROLE_FIT, 1)
    for name, value in {"False": False, "True": True, **numbers}.items():
        meanings[name, lib.BARE] = Meaning(lib.OP_TRUTH if isinstance(value, bool) else lib.OP_FLOAT, number=value)
    meanings |= {(name, lib.BARE): Meaning(lib.OP_VARIABLE, column) for name, column in binding.columns.items()}
    meanings |= {(name, lib.BARE): Meaning(lib.OP_VARIABLE, expansion=text) for name, text in expansions.items()}
    row = [_NO_COLUMN if column is None else column for column in binding.row]
    table = Meaning(lib.OP_VARIABLE, len(row), columns=row if _NO_COLUMN in row else None)
    meanings |= {(name, lib.INDEXED): table for name in primitives.TABLES}
    return build_lexicon(native.ffi, meanings)
