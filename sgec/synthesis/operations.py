"""The typed operations of the default grammar. Each is the type of its result, its text, and a weight.

A `char` is a string of one letter. In the text, <T> stands for an expression of that type, and a name in capitals for
a rule of constants. An operation is left out where one of its types is.
"""

from collections.abc import Iterator

Operation = tuple[str, str, int]

_WHOLE: list[Operation] = [
    ("int", "(<int> + <int>)", 4),
    ("int", "(<int> - <int>)", 3),
    ("int", "(<int> * <int>)", 3),
    ("int", "(<int> // <int>)", 2),
    ("int", "(<int> % <int>)", 2),
    ("int", "(<int> ** <POWER>)", 1),
    ("int", "(-<int>)", 1),
    ("int", "abs(<int>)", 1),
    ("int", "min(<int>, <int>)", 2),
    ("int", "max(<int>, <int>)", 2),
    ("int", "math.gcd(<int>, <int>)", 1),
    ("int", "math.isqrt(<int>)", 1),
    ("int", "int(<bool>)", 1),
    ("int", "sum(<list[int]>)", 3),
    ("int", "math.prod(<list[int]>)", 1),
    ("bool", "(<int> <COMPARISON> <int>)", 10),
    ("bool", "(<int> <ORDER> <int> <ORDER> <int>)", 1),
    ("bool", "(<int> % <int> <EQUALITY> 0)", 3),
    ("bool", "(<bool> and <bool>)", 2),
    ("bool", "(<bool> or <bool>)", 2),
    ("bool", "(not <bool>)", 1),
    ("list[int]", "[int(d) for d in str(abs(<int>))]", 1),
]

_REAL: list[Operation] = [
    ("float", "(<float> + <float>)", 4),
    ("float", "(<float> - <float>)", 3),
    ("float", "(<float> * <float>)", 4),
    ("float", "(<float> / <float>)", 4),
    ("float", "(<int> / <int>)", 2),
    ("float", "(<float> ** <POWER>)", 1),
    ("float", "float(<int>)", 4),
    ("float", "abs(<float>)", 1),
    ("float", "min(<float>, <float>)", 1),
    ("float", "max(<float>, <float>)", 1),
    ("float", "math.sqrt(<float>)", 1),
    ("float", "sum(<list[float]>)", 3),
    ("float", "math.prod(<list[float]>)", 1),
    ("int", "math.floor(<float>)", 1),
    ("int", "round(<float>)", 1),
    ("bool", "(<float> <COMPARISON> <float>)", 6),
]

_TEXT: list[Operation] = [
    ("str", "<char>", 6),
    ("str", "(<str> + <str>)", 8),
    ("str", "(<str> + <TEXT> + <str>)", 3),
    ("str", "(<str> * <int>)", 1),
    ("str", "str(<int>)", 2),
    ("str", "<str>.<CASE>()", 2),
    ("str", "<str>.strip()", 1),
    ("str", "<str>.replace(<TEXT>, <str>)", 3),
    ("str", "<JOINER>.join(<list[str]>)", 4),
    ("str", "''.join(sorted(<str>))", 1),
    ("str", "''.join(dict.fromkeys(<str>))", 1),
    ("char", "<str>[<INDEX>]", 3),
    ("char", "<str>[<int>]", 2),
    ("char", "<char>.<CASE>()", 1),
    ("list[str]", "<str>.split()", 6),
    ("list[str]", "<str>.split(<char>)", 2),
    ("list[str]", "list(<str>)", 1),
    ("list[str]", "sorted(<list[str]>, key=len)", 1),
    ("str", "<EXTREME>(<list[str]>, key=len)", 1),
    ("int", "ord(<char>)", 2),
    ("int", "int(<str>)", 1),
    ("int", "<str>.count(<str>)", 2),
    ("int", "<str>.find(<str>)", 1),
    ("bool", "<str>.<CLASS>()", 3),
    ("bool", "(<str> <MEMBERSHIP> <str>)", 3),
    ("bool", "(<char> <MEMBERSHIP> <LETTERS>)", 3),
    ("bool", "(<str> <COMPARISON> <str>)", 1),
    ("bool", "<str>.startswith(<str>)", 1),
    ("bool", "<str>.endswith(<str>)", 1),
]

# A comprehension's body may not have these: each can make a long list from one number.
RANGES: list[Operation] = [
    ("list[int]", "list(range(<int>))", 2),
    ("list[int]", "list(range(1, <int> + 1))", 2),
    ("list[int]", "list(range(<int>, <int>))", 2),
    ("list[int]", "list(range(<int>, <int>, <int>))", 2),
]

CHOICES = {
    "COMPARISON": ["<", "<=", "==", "!=", ">=", ">"],
    "ORDER": ["<", "<="],
    "EQUALITY": ["==", "!="],
    "MEMBERSHIP": ["in", "not in"],
    "EXTREME": ["min", "max"],
    "QUANTIFIER": ["all", "any"],
    "POWER": ["2", "2", "3"],
    "INDEX": ["0", "0", "-1", "-1", "1", "-2"],
    "CASE": ["lower", "upper", "capitalize", "title", "swapcase"],
    "CLASS": ["isalpha", "isdigit", "isalnum", "isspace", "islower", "isupper"],
}


def operations(types: list[str]) -> Iterator[Operation]:
    yield from (*_WHOLE, *_REAL, *_TEXT)
    for kind in types:
        if kind != "bool":
            yield kind, f"(<{kind}> if <bool> else <{kind}>)", 4
        if kind == "str" or kind.startswith("list["):
            yield from _on_sequences(kind)
        if f"list[{kind}]" in types:
            yield from _on_lists(kind, f"list[{kind}]")


def _on_sequences(kind: str) -> list[Operation]:
    distinct = [] if kind.startswith("list[list") else [("int", f"len(set(<{kind}>))", 1)]
    return [
        (kind, f"<{kind}>[::-1]", 3),
        (kind, f"<{kind}>[<int>:]", 2),
        (kind, f"<{kind}>[:<int>]", 2),
        (kind, f"<{kind}>[<int>:<int>]", 1),
        (kind, f"<{kind}>[::<int>]", 1),
        ("int", f"len(<{kind}>)", 4),
        ("bool", f"(<{kind}> <EQUALITY> <{kind}>)", 3),
        *distinct,
    ]


def _on_lists(item: str, kind: str) -> list[Operation]:
    of_lists = item.startswith("list[")
    return [
        (kind, f"[<{item}>]", 2),
        (kind, f"(<{kind}> + <{kind}>)", 2),
        (kind, f"sorted(<{kind}>)", 2),
        (item, f"sum(<{kind}>, [])", 2) if of_lists else (kind, f"list(dict.fromkeys(<{kind}>))", 1),
        (item, f"<{kind}>[<INDEX>]", 2),
        (item, f"<{kind}>[<int>]", 1),
        (item, f"<EXTREME>(<{kind}>)", 2),
        ("int", f"<{kind}>.count(<{item}>)", 1),
        ("int", f"<{kind}>.index(<{item}>)", 1),
        ("bool", f"(<{item}> <MEMBERSHIP> <{kind}>)", 2),
    ]


def comprehensions(types: list[str], variable: str, item: str) -> Iterator[Operation]:
    """In these, <T'> is an expression that may use the variable, and <loop> the clauses that bind it."""
    yield "int", "sum(<int'> <loop>)", 2
    yield "bool", "<QUANTIFIER>(<bool'> <loop>)", 2
    yield "str", "<JOINER>.join(<str'> <loop>)", 4
    yield "float", "sum(<float'> <loop>)", 2
    for kind in types:
        if f"list[{kind}]" in types:
            yield f"list[{kind}]", f"[<{kind}'> <loop>]", 5
    yield f"list[{item}]", f"[{variable} <filtered loop>]", 2
    yield "int", "sum(1 <filtered loop>)", 2
