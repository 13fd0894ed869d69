"""The declarations that start each of a grammar's programs, such as `i0 = int(); b0 = bool()` in PonyGE2's.

They are often most of the text, so the machine reads them once and not for each program.
"""

import re
from itertools import takewhile
from typing import Any

from sgec.grammar.model import Grammar, Mark, Ref

_DECLARATION = re.compile(r" *([A-Za-z_]\w*) *= *(?:(int|float|bool|str)\(\)|(0|0\.0|False|True)) *", re.ASCII)
_VALUES = {"int": 0, "float": 0.0, "bool": False, "str": "", "0": 0, "0.0": 0.0, "False": False, "True": True}


def read_opening(grammar: Grammar, taken: set[str], builtins: set[str]) -> tuple[str, dict[str, Any]]:
    """Return the lines, and the values that they assign. `taken` are the names that have some other meaning."""
    first, *others = grammar.rules[0].productions
    fixed = takewhile(lambda symbol: not isinstance(symbol, Ref) and symbol not in (Mark.INDENT, Mark.DEDENT), first)
    text = "" if others else "".join(symbol if isinstance(symbol, str) else "\n" for symbol in fixed)
    opening = ""
    values: dict[str, Any] = {}
    for line in text.split("\n")[:-1]:
        found = [_DECLARATION.fullmatch(statement) for statement in line.split(";")]
        usable = [each for each in found if each and each[1] not in taken and (each[3] or each[2] in builtins)]
        if line.startswith(" ") or len(usable) < len(found):
            break
        opening += line + "\n"
        values |= {each[1]: _VALUES[each[2] or each[3]] for each in usable}
    return opening, values
