"""What the interpreter of actions and sensors can do at a node: see templates/domains/c/scorer.c.j2."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Instruction:
    name: str  # as programs call it; for an operator, its op in templates/reader/syntax.h
    arity: int
    code: str  # C, in which the arguments are SGEC_NUMBER(0) and so on
    whole: tuple[int, ...] = ()  # the arguments that are passed as integers
    acts: bool = False  # it has no value, and costs a step
    is_operator: bool = False


def _built_in(name: str, code: str, is_operator: bool = False) -> Instruction:
    arity = ("{a}" in code) + ("{b}" in code)
    return Instruction(name, arity, code.format(a="SGEC_NUMBER(0)", b="SGEC_NUMBER(1)"), is_operator=is_operator)


FUNCTIONS = (
    _built_in("abs", "__builtin_fabs({a})"),
    _built_in("min", "{b} < {a} ? {b} : {a}"),
    _built_in("max", "{b} > {a} ? {b} : {a}"),
    *(_built_in(name, f"__builtin_{name}({{a}})") for name in ("sqrt", "exp", "log", "sin", "cos", "tan", "tanh")),
)

_SIGNS = {"ADD": "+", "SUB": "-", "MUL": "*", "DIV": "/"}
_COMPARISONS = {"LT": "<", "LE": "<=", "GT": ">", "GE": ">=", "EQ": "==", "NE": "!="}
_OPERATORS = {
    **{op: f"{{a}} {sign} {{b}}" for op, sign in (_SIGNS | _COMPARISONS).items()},
    "FLOORDIV": "__builtin_round(({a} - sgec_remainder({a}, {b})) / {b})",
    "MOD": "sgec_remainder({a}, {b})",
    "POW": "__builtin_pow({a}, {b})",
    "NEG": "-{a}",
    "POS": "{a}",
    "NOT": "{a} == 0",
    "AND": "{a} != 0 ? {b} : {a}",
    "OR": "{a} != 0 ? {a} : {b}",
    "FLOAT": "*sgec_node->sgec_value",  # a literal that is tested
}
OPERATORS = tuple(_built_in(f"OP_{op}", code, is_operator=True) for op, code in _OPERATORS.items())
