"""What the text between references means: escapes and block marks."""

import re
import sys
from collections.abc import Iterator

from sgec.grammar.dialects import Dialect
from sgec.grammar.model import Mark

_ESCAPED = {"eb": "|", "le": "<=", "ge": ">=", "l": "<", "g": ">"} | dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))

# {:.2f}, {:>8} and {:d} are Python's format fields, not the start of a block.
_FORMAT_FIELD = r"\{:(?:[.,>^\d]|[<=+\- #]?[\d,._]*+[a-zA-Z%]?\})"
_MARK = re.compile(rf"\{{::\}}|{_FORMAT_FIELD}|\{{:|:\}}")
_MARKS = {mark.value: mark for mark in Mark}

# One of these shows that backslashes start LaTeX's commands, so that \left and \times hold no escapes.
_LATEX = re.compile(
    r"(?<!\\)\\(?:frac|sqrt|left|right|cdot|times|sum|prod|alpha|beta|gamma|theta|lambda|sigma|tau|rho|nabla|[lgn]eq"
    r"|land|lor|lnot|neg|sin|cos|tan|exp|begin|text\w*|math\w+|log|(?<![\w>)\]]\\)ln)(?![a-zA-Z])"
)


class Literals:
    """Resolves the text of one grammar."""

    def __init__(self, pieces: list[str], dialect: Dialect) -> None:
        whole = "\n".join(pieces)
        found = set(_MARK.findall(whole)) if dialect.marks else set()
        self.marked = "{::}" in found or ("{:" in found and (":}" in found or ":{:" in "".join(pieces)))
        escapes = r"\\[|<>]" if dialect.infers and _LATEX.search(whole) else dialect.escapes
        self._special = re.compile(rf"{escapes}|\n|{_MARK.pattern}" if self.marked else escapes)

    def resolve(self, text: str) -> Iterator[str | Mark]:
        """Yield the text's parts; some may be empty. Raises ValueError for an escape that is no character."""
        end = 0
        for found in self._special.finditer(text):
            yield text[end : found.start()]
            end = found.end()
            if found[0] in _MARKS:
                yield _MARKS[found[0]]
                continue
            value = _unescape(found[0]) if found[0].startswith("\\") else found[0]
            yield Mark.NEWLINE if self.marked and value == "\n" else value
        yield text[end:]


def _unescape(escape: str) -> str:
    body = escape[1:]
    if body[0] not in "xuU01234567":
        return _ESCAPED.get(body, body)
    code = int(body, 8) if body.isdigit() else int(body[1:], 16)
    if not 0 < code <= sys.maxunicode or 0xD800 <= code <= 0xDFFF:
        raise ValueError(f"{escape} is not a character that a program can hold. For the text itself write \\{escape}.")
    return chr(code)
