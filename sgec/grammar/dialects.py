"""The points on which tools read the same file differently."""

from dataclasses import dataclass, field, replace
from pathlib import PurePath

from sgec.errors import SettingsError, suggestion

_NEVER = r"/(?!)x/"
_NO_ESCAPES = {"TEXT": r"""/[^<|\n"'#]+/""", "JOIN": _NEVER}
_COMMENT_LINE = r"/(?<![^\n])#.*/"
_DIRECTIVE_LINE = r"/(?<![^\n])#[ \t]*sgec\b.*/"  # a comment even for a tool that has none


@dataclass(frozen=True, eq=False)
class Dialect:
    name: str
    escapes: str  # a regular expression for the escapes that are resolved
    line_break: str | None  # what a line break inside a production stands for; None if a rule is one line
    terminals: dict[str, str] = field(default_factory=dict)  # overrides for bnf.lark
    marks: bool = True  # {: and :} lay out blocks
    ranges: bool = False  # GE_RANGE is expanded
    preamble: bool = False  # text before the first rule is ignored
    empty_word: str | None = None  # a production that stands for nothing
    keeps_empty: bool = True  # an empty alternative is a production
    comment_splits: bool = False  # a comment ends a production, as a bar does
    collapses_blanks: bool = False
    infers: bool = False  # the context decides about quotes, backslashes and stray bars


_SGE_ESCAPES = r"\\(?:eb|le|ge|l|g)"
_CODE_POINTS = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})"

DEFAULT = Dialect(
    "default", rf"""{_SGE_ESCAPES}|{_CODE_POINTS}|\\[ntr\\|<>"'#]""", line_break="\n", ranges=True, infers=True
)

_PLAIN_ESCAPES = rf"""{_CODE_POINTS}|\\[ntr\\"']"""
EBNF = Dialect("ebnf", _PLAIN_ESCAPES, line_break="")
LARK = Dialect("lark", _PLAIN_ESCAPES, line_break="")

DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect(
            "ponyge2",
            rf"""{_CODE_POINTS}|\\[0-7]{{1,3}}|\\[abfnrtv\\"']""",
            line_break="\n",
            terminals={"QUOTED": r"""/"[^"\n]*"|'[^'\n]*'/""", "COMMENT": "/#.*/", **_NO_ESCAPES},
            ranges=True,
            preamble=True,
            keeps_empty=False,
            comment_splits=True,
        ),
        Dialect(
            "sge3",
            rf"{_SGE_ESCAPES}|\\n",
            line_break=None,
            terminals={"QUOTED": _NEVER, "COMMENT": _COMMENT_LINE, **_NO_ESCAPES},
            empty_word="None",
        ),
        Dialect(
            "grape",
            "(?!)",
            line_break=" ",
            terminals={"QUOTED": _NEVER, "COMMENT": _DIRECTIVE_LINE, **_NO_ESCAPES},
            marks=False,
            preamble=True,
            collapses_blanks=True,
        ),
        Dialect(
            "geva",
            r"\\[abfnrtv\W]",
            line_break=" ",
            terminals={"QUOTED": r'/"(?>[^"\\\n]|\\.)*+"/', "COMMENT": _COMMENT_LINE, "JOIN": r"/\\\n/"},
            marks=False,
            collapses_blanks=True,
        ),
        EBNF,
        LARK,
    )
}
# For a fitness function that PonyGE2 would hand the text with its marks in it.
DIALECTS["ponyge2-text"] = replace(DIALECTS["ponyge2"], name="ponyge2-text", marks=False)


def find_dialect(name: str | None, file: str) -> Dialect:
    """Return the named dialect, or else the one that the file's ending implies."""
    if name is None:
        return {".ebnf": EBNF, ".lark": LARK}.get(PurePath(file).suffix.lower(), DEFAULT)
    if not isinstance(name, str) or name not in DIALECTS:
        raise SettingsError(
            f"Unknown dialect {name!r}; choose from {', '.join(DIALECTS)}.{suggestion(str(name), DIALECTS)}"
        )
    return DIALECTS[name]
