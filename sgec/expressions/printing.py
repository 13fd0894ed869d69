"""From a tree to text, with the brackets that Python needs to read the same tree, and no others."""

import math
from typing import NamedTuple

from sgec.expressions.primitives import BY_NAME, FIT, TUNED, Precedence, called
from sgec.expressions.tree import Node, fold, is_negative

_TIGHT = ("*", "/", "**")  # written without blanks


class Written(NamedTuple):
    text: str
    precedence: int = Precedence.ATOM

    def within(self, least: int) -> str:
        """Return the text for a place that needs it to bind at least so tightly."""
        return self.text if self.precedence >= least else f"({self.text})"


def write(tree: Node) -> str:
    return fold(tree, _written).text


def quoted(text: str) -> str:
    """Return a literal in double quotes with no quote, backslash or invisible character inside but as a code."""

    def escaped(character: str) -> str:
        if character in '"\\':
            return f"\\x{ord(character):02x}"
        return character if character.isprintable() else character.encode("unicode_escape").decode()

    return '"' + "".join(map(escaped, text)) + '"'


def operator_text(op: str, args: list[Written]) -> Written:
    primitive = BY_NAME[op]
    symbol, precedence = primitive.symbol, primitive.precedence
    if len(args) == 1:
        blank = " " if op == "not" else ""
        return Written(f"{symbol}{blank}{args[0].within(precedence)}", precedence)
    if precedence == Precedence.POWER:
        left, right = args[0].within(Precedence.ATOM), args[1].within(Precedence.PREFIX)
    elif precedence == Precedence.COMPARISON:
        left, right = args[0].within(precedence + 1), args[1].within(precedence + 1)
    else:
        left, right = args[0].within(precedence), args[1].within(precedence + 1)
    return Written(f"{left}{symbol}{right}" if symbol in _TIGHT else f"{left} {symbol} {right}", precedence)


def _written(node: Node, args: list[Written]) -> Written:
    match node.op:
        case "number":
            text = node.spelling or _number(node.value)
            return Written(text, Precedence.PREFIX if is_negative(node) else Precedence.ATOM)
        case "variable":
            return Written(node.value)
        case "text":
            return Written(quoted(node.value))
        case "constant":
            return Written((node.spelling or "c") + ("" if node.value is None else f"[{node.value}]"))
        case "tuned":
            return Written(f"{TUNED}({_number(float(node.value))})")
        case "chain":
            first, *others = (arg.within(Precedence.COMPARISON + 1) for arg in args)
            links = [f" {BY_NAME[op].symbol} {other}" for op, other in zip(node.value, others, strict=True)]
            return Written(first + "".join(links), Precedence.COMPARISON)
        case "ifelse":
            chosen, condition = (arg.within(Precedence.OR) for arg in args[:2])
            return Written(f"{chosen} if {condition} else {args[2].text}", Precedence.CHOICE)
        case "fit":
            return Written(f"{FIT}({args[0].text})")
    if node.spelling is None and BY_NAME[node.op].symbol:
        return operator_text(node.op, args)
    name = node.spelling or next(filter(called, BY_NAME[node.op].spellings))
    return Written(f"{name}({', '.join(arg.text for arg in args)})")


def _number(value: float) -> str:
    if isinstance(value, float) and not math.isfinite(value):  # Python has no literal for these
        return "(0*1e999)" if math.isnan(value) else repr(value).replace("inf", "1e999")
    return repr(value)
