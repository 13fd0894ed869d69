"""The tokens of EBNF, in the three styles that people write: `<a> ::=`, the W3C's `a ::=`, and ISO's `a =`."""

import re
from dataclasses import dataclass

from sgec.grammar.reals import NUMBER

_WORD = r"[^\W\d](?>\w|-(?=\w))*+"
_ANGLED = r"""<[^<>|\s"'\\][^<>|\n"\\]{0,199}>"""
_STRING = r""" "\\"(?![^\s|,;)]) | '\\'(?![^\s|,;)]) | "(?>[^"\\\n]|\\.)*+" | '(?>[^'\\\n]|\\.)*+' """
_CHARACTER = r""" "\\?[^\n]" | '\\?[^\n]' | ["']\\[xuU][0-9a-fA-F]+["'] | [^\W\d](?!\w) """
_HEAD = re.compile(rf"(?:^|;)[ \t]*(?:\[\d+\w?\][ \t]*)?({_ANGLED}|{_WORD})\s*(::=|:=|=)", re.MULTILINE)
_TOKEN = re.compile(
    rf"""
      (?P<skip> \s+ | \(\*(?![|)])(?s:.*?)\*\) | /\*(?s:.*?)\*/ | //.* | \#(?!x[0-9a-fA-F]+\b).*
              | ^\[\d+\w?\](?=\s*{_WORD}\s*::=) )
    | (?P<open_comment> (?:\(\*(?![|)])|/\*) (?s:.*) )
    | (?P<weight> (?:@|GE_WEIGHT:)[ ]?[-+.\d][-+.\w]*? (?=[;.]?(?:[\s|)\]}}]|\Z)) )
    | (?P<count_range> GE_RANGE:[ ]?\w+ )
    | (?P<range> (?:GE_REAL:[ ]?)? {NUMBER} [ ]?\.\.[ ]? {NUMBER} (?::(?:log|linear))? )
    | (?P<letter_range> (?P<first>{_CHARACTER}) [ ]?(?:\.\.\.?|…)[ ]? (?P<last>{_CHARACTER}) )
    | (?P<string> {_STRING} )
    | (?P<code_point> \#x[0-9a-fA-F]+ )
    | (?P<counts> \{{ [ ]* (?:\d+|\d*[ ]*,[ ]*\d+|\d+[ ]*,) [ ]* \}} )
    | (?P<set> \[ (?>[^\]\\\n]|\\.){{1,2000}}+ \] )
    | (?P<angled> {_ANGLED} )
    | (?P<word> {_WORD} )
    | (?P<number> \d+(?:\.\d+)? )
    | (?P<sign> ::= | := | \S )
    """,
    re.VERBOSE | re.MULTILINE,
)


@dataclass(frozen=True)
class Token:
    kind: str  # a group of _TOKEN; or "head", "name" or "end"
    text: str
    offset: int
    after_blank: bool = False
    ends: tuple[str, ...] = ()  # of a letter_range

    @property
    def sign(self) -> str | None:
        return self.text if self.kind == "sign" else None


@dataclass(frozen=True)
class Style:
    angled: bool  # names are in angle brackets, so a bare word is text
    iso: bool  # rules have `=`, and commas join their items


def tokenise(text: str) -> tuple[list[Token], Style]:
    """Return the tokens, with each rule's name and `::=` as one head. The last token is the end."""
    names = {_name(head[1]) for head in _HEAD.finditer(text)}
    first = next((found for found in _TOKEN.finditer(text) if found.lastgroup != "skip"), None)
    head = first and _HEAD.match(text[first.start() :])
    style = Style(angled=bool(head and head[1].startswith("<")), iso=bool(head and head[2] == "="))
    defines = head[2] if head else "::="
    tokens: list[Token] = []
    offset, after_blank = 0, False
    while found := _TOKEN.match(text, offset):
        kind, spelling = found.lastgroup or "", found[0]
        if kind == "set" and _is_option(spelling[1:-1], names, style):
            kind, spelling = "sign", "["
        elif kind == "angled":
            kind, spelling = "name", _name(spelling)
        elif kind == "word" and not style.angled:
            kind = "name"
        if kind == "sign" and spelling == defines and tokens and tokens[-1].kind == "name":
            name = tokens.pop()
            if tokens and tokens[-1].sign in (";", "."):
                tokens.pop()
            tokens.append(Token("head", name.text, name.offset))
        elif kind != "skip":
            ends = (found["first"], found["last"]) if kind == "letter_range" else ()
            tokens.append(Token(kind, spelling, offset, after_blank, ends))
        offset += len(spelling) if kind == "sign" else len(found[0])
        after_blank = kind == "skip"
    if tokens and tokens[-1].sign in (";", "."):
        tokens.pop()
    return [*tokens, Token("end", "", len(text.rstrip()))], style


def _name(spelling: str) -> str:
    return " ".join(spelling.strip("<>").split())


def _is_option(inside: str, names: set[str], style: Style) -> bool:
    """Tell ISO's `[ sign ]` from a class of characters, such as `[a-z]`."""
    if inside.startswith("^"):
        return False
    if re.search(rf"""{_ANGLED}|"[^"]+"|'[^']+'""", inside):
        return True
    is_class = re.search(r"\\|(?<![a-zA-Z]{2})\w-\w", inside) or not re.search(r"""[\w"']""", inside)
    if style.iso and not is_class:
        return True
    words = re.findall(_WORD, inside)
    return not style.angled and bool(words) and names.issuperset(words)
