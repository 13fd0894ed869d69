"""What preprocessed C defines: its functions with their types, and its variables. pycparser reads the declarations."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from sgec.domains.c.declarations import UNKNOWN_TYPE, Declaration, declarations_in, tokens_of

_REAL = {"float", "double"}
_WHOLE = {"_Bool", "bool", "char", "short", "int", "long", "signed", "unsigned"}
_BUILT_IN_TYPES = (UNKNOWN_TYPE, "bool", "__builtin_va_list", "__int128_t", "__uint128_t", "_Float16", "__float128")
# These keep state inside the C library.
_STATEFUL = re.compile(r"s?rand(om)?|[dlms]rand48|strtok|localtime|gmtime|asctime|ctime")


@dataclass(frozen=True)
class Type:
    name: str  # without qualifiers, and with typedefs followed: "unsigned int", "struct Lawn"
    pointers: int = 0
    written: str = field(default="", compare=False)  # the name as the declaration has it
    writable: tuple[bool, ...] = field(default=(True,), compare=False)  # what is pointed to, and then each pointer
    function: "Function | None" = field(default=None, compare=False)  # of a function, or a pointer to one

    @property
    def is_real(self) -> bool:
        return not self.pointers and self.name.removeprefix("long ") in _REAL

    @property
    def is_number(self) -> bool:
        is_whole = self.name.startswith("enum ") or _WHOLE.issuperset(self.name.split())
        return self.is_real or (is_whole and not self.pointers)


VOID = Type("void")


@dataclass(frozen=True)
class Function:
    name: str
    result: Type
    parameters: tuple[Type, ...]
    parameter_names: tuple[str, ...]  # "" where there is none


@dataclass
class Outline:
    functions: dict[str, Function] = field(default_factory=dict)
    variables: list[str] = field(default_factory=list)
    inline: list[str] = field(default_factory=list)  # functions that are inline and not static
    words: set[str] = field(default_factory=set)  # every word outside functions, such as the names in an enum
    shared: list[str] = field(default_factory=list)  # what can carry a value from one call to another


def outline_of(text: str, libraries: str = "") -> Outline:
    """`libraries` is the text of the headers that `text` includes, of which only the typedefs matter."""
    reader, outline = _Reader(), Outline()
    for declaration in declarations_in(tokens_of(libraries)):
        if "typedef" in declaration.words:
            reader.read(declaration)
    called: set[str] = set()
    for declaration in declarations_in(tokens_of(text)):
        if not declaration.is_function:
            outline.words.update(declaration.words, declaration.omitted)
            outline.variables += _note_variables(reader, declaration, outline)
            continue
        for name, kind, _ in reader.read(declaration) or ():
            if kind.function:
                outline.functions[name] = replace(kind.function, name=name)
            if "inline" in declaration.words and "static" not in declaration.words:
                outline.inline.append(name)
        body = declaration.omitted
        called.update(body)
        for start in (at for at, token in enumerate(body) if token == "static"):
            if local := next(declarations_in(body, start), None):
                _note_variables(reader, local, outline)
    from_library = called - outline.functions.keys() - outline.words
    outline.shared += [f"{name}()" for name in sorted(from_library) if _STATEFUL.fullmatch(name)]
    return outline


def _note_variables(reader: "_Reader", declaration: Declaration, outline: Outline) -> list[str]:
    """Return the variables that a declaration defines, and note those that can change."""
    declared = reader.read(declaration)
    if declared is None:  # it may be state
        outline.shared.append(" ".join(declaration.words))
    variables = [(name, kind) for name, kind, is_variable in declared or () if is_variable]
    outline.shared += [name for name, kind in variables if any(kind.writable)]
    return [name for name, _ in variables]


class _Reader:
    """Reads declarations in order, and remembers the typedefs."""

    def __init__(self) -> None:
        import pycparser

        self.parser, self.nodes = pycparser.CParser(), pycparser.c_ast
        self.parse_error = pycparser.c_parser.ParseError
        self.typedefs = {name: Type(name) for name in _BUILT_IN_TYPES}
        self.spellings: dict[str, str] = {}  # of the names that pycparser is given in ASCII

    def read(self, declaration: Declaration) -> list[tuple[str, Type, bool]] | None:
        """Return each name with its type, and whether a variable is defined; or None if pycparser cannot."""
        words = list(map(self._in_ascii, declaration.words))
        known = [f"typedef int {word};" for word in dict.fromkeys(words) if word in self.typedefs]
        try:
            nodes = self.parser.parse(" ".join([*known, *words, ";"])).ext[len(known) :]
        except (self.parse_error, AssertionError, AttributeError, RecursionError):
            return None
        declared = []
        for node in nodes:
            if isinstance(node, self.nodes.Typedef):
                self.typedefs[node.name] = self._type(node.type)
            elif node.name:
                kind = self._type(node.type)
                is_function = kind.function is not None and not kind.pointers
                is_variable = not is_function and ("extern" not in node.storage or node.init is not None)
                declared.append((self._spelling(node.name), kind, is_variable))
        return declared

    def _in_ascii(self, word: str) -> str:
        if word.isascii() and "\\" not in word:
            return word
        self.spellings[name := f"sgec_{word.encode().hex()}"] = word
        return name

    def _spelling(self, name: str) -> str:
        return self.spellings.get(name, name)

    def _type(self, node: Any) -> Type:
        nodes = self.nodes
        if isinstance(node, nodes.FuncDecl):
            return Type("function", writable=(False,), function=self._function(node))
        if isinstance(node, nodes.ArrayDecl | nodes.PtrDecl):
            inner = self._type(node.type)
            own = ("const" not in node.quals,) if isinstance(node, nodes.PtrDecl) else ()
            return replace(inner, pointers=inner.pointers + 1, writable=inner.writable + own)
        base = node.type
        is_plain = isinstance(base, nodes.IdentifierType)
        words = base.names if is_plain else [type(base).__name__.lower(), getattr(base, "name", None) or ""]
        kind = self.typedefs.get(" ".join(words)) or Type(" ".join(words))
        *pointed, top = kind.writable
        written = "" if kind.pointers else " ".join(map(self._spelling, words))
        return replace(kind, written=written, writable=(*pointed, top and "const" not in node.quals))

    def _function(self, node: Any) -> Function:
        listed = node.args.params if node.args else []
        types = tuple(self._type(each.type) if hasattr(each, "type") else Type(UNKNOWN_TYPE) for each in listed)
        names = tuple(self._spelling(getattr(each, "name", None) or "") for each in listed)
        if types == (VOID,):
            types, names = (), ()
        return Function("", self._type(node.type), types, names)
