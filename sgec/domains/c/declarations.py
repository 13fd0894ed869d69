"""Preprocessed C, cut into declarations that pycparser can read.

pycparser knows no GNU extensions. They are mostly in bodies, initial values and attributes, so those are left out.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

UNKNOWN_TYPE = "sgec_unknown"
_TOKEN = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[\w$\\]+|\.\.\.|\S""")
_ATTRIBUTES = {"__attribute__", "__attribute", "_Alignas", "_Static_assert", "asm", "__asm", "__asm__", "__declspec"}
_TYPEOF = {"typeof", "__typeof", "__typeof__"}
_STANDARD_WORDS = {
    **{f"__{word}{end}": word for word in ("restrict", "inline", "const", "signed", "volatile") for end in ("", "__")},
    "__thread": "_Thread_local",
    "__auto_type": UNKNOWN_TYPE,
    "__extension__": "",
    "_Nullable": "",
    "_Nonnull": "",
}
_OPENING, _CLOSING = frozenset("([{"), frozenset(")]}")


class Declaration(NamedTuple):
    words: list[str]  # standard C, without the semicolon
    omitted: list[str]  # a function's body; or members, sizes and initial values
    is_function: bool  # whether it defines one


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(text)


def declarations_in(tokens: list[str], at: int = 0) -> Iterator[Declaration]:
    """Yield the declarations from the token `at` on. Any tokens will do, since the compiler judges them."""
    words: list[str] = []
    omitted: list[str] = []
    while at < len(tokens):
        token, end = tokens[at], at + 1
        if token in _ATTRIBUTES or token in _TYPEOF:
            end = _end_of_group(tokens, at + 1)
            words.append(UNKNOWN_TYPE if token in _TYPEOF else "")
        elif token == "=":
            while end < len(tokens) and tokens[end] not in (",", ";"):
                end = _end_of_group(tokens, end)
            words += ["=", "0"]
        elif token == "[":
            end = _end_of_group(tokens, at)
            words += ["[", "]"]
        elif token == "{":
            end = _end_of_group(tokens, at)
            if words[-1:] in (["struct"], ["union"], ["enum"]):
                words.append(f"sgec_tag_{len(tokens)}_{at}")
        elif token != ";":
            words.append(_STANDARD_WORDS.get(token, token))
        if words[-1:] == [""]:
            words.pop()
        omitted += tokens[at + 1 : end]
        is_function = token == "{" and words[-1:] == [")"]
        if is_function or token == ";":
            yield Declaration(words, omitted, is_function)
            words, omitted = [], []
        at = end


def _end_of_group(tokens: list[str], start: int) -> int:
    """Return the place after a token, or after the brackets that it opens."""
    depth = 0
    for at in range(start, len(tokens)):
        depth += (tokens[at] in _OPENING) - (tokens[at] in _CLOSING)
        if depth <= 0:
            return at + 1
    return len(tokens)
