"""What preprocessed C defines at file scope: its functions, and its variables.

This is no C parser. It reads only names and parameter lists, and takes any text, since the compiler judges it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_TOKEN = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[\w$]+(?:\\[uU]\w+)*|\S""")
_QUALIFIERS = {
    *("const", "volatile", "restrict", "static", "extern", "inline", "register", "typedef", "_Noreturn", "_Atomic"),
    *("_Thread_local", "__thread", "__restrict", "__restrict__", "__inline", "__inline__", "__extension__"),
}
_ANNOTATIONS = {"__attribute__", "__attribute", "_Alignas", "_Static_assert", "asm", "__asm__"}
_TAGGED = ("struct", "union", "enum")
_REAL = {"float", "double", "float_t", "double_t"}
_WHOLE = re.compile(r"_Bool|bool|char|short|int|long|(un)?signed|u?int\w*_t|s?size_t|ptrdiff_t|enum .*")
# These keep state inside the C library.
_STATEFUL = re.compile(r"s?rand(om)?|[dlms]rand48|strtok|localtime|gmtime|asctime|ctime")


@dataclass
class _Group:
    """What stands between a pair of brackets."""

    bracket: str
    items: list["_Item"] = field(default_factory=list)


_Item = str | _Group


@dataclass(frozen=True)
class Type:
    name: str  # without qualifiers, and with the file's own typedefs followed: "unsigned int", "struct Lawn"
    pointers: int = 0
    written: str = field(default="", compare=False)  # the name as the declaration has it

    @property
    def is_real(self) -> bool:
        return not self.pointers and self.name.rpartition(" ")[2] in _REAL

    @property
    def is_number(self) -> bool:
        whole = _WHOLE.fullmatch(self.name) or all(map(_WHOLE.fullmatch, self.name.split(" ")))
        return self.is_real or (bool(whole) and not self.pointers)


VOID = Type("void")


@dataclass(frozen=True)
class Function:
    name: str
    result: Type
    parameters: tuple[Type, ...]


@dataclass
class Outline:
    functions: dict[str, Function] = field(default_factory=dict)
    variables: list[str] = field(default_factory=list)
    inline: list[str] = field(default_factory=list)  # functions that are inline and not static
    words: set[str] = field(default_factory=set)  # every word outside functions, such as the names in an enum
    shared: list[str] = field(default_factory=list)  # what can carry a value from one call to another


def outline_of(text: str) -> Outline:
    reader, outline = _Declarations(), Outline()
    used: set[str] = set()
    for items, body in _definitions(_nest(text)):
        if body is None:
            outline.words.update(word for group in _groups(_Group("", items)) for word in _words(group.items))
            for name, constant in reader.variables(items):
                outline.variables.append(name)
                outline.shared += [] if constant else [name]
            continue
        if function := reader.function(items):
            outline.functions[function.name] = function
            outline.inline += [function.name] * ("inline" in items and "static" not in items)
        for group in _groups(body):
            used.update(_words(group.items))
            for statement in _split(group.items, ";") if "static" in group.items else ():
                if "static" in statement:
                    declared = reader.variables(statement[statement.index("static") :])
                    outline.shared += [name for name, constant in declared if not constant]
    from_library = sorted(name for name in used - outline.functions.keys() - outline.words if _STATEFUL.fullmatch(name))
    outline.shared += [f"{name}()" for name in from_library]
    return outline


class _Declarations:
    """Reads declarations in order, and remembers the typedefs."""

    def __init__(self) -> None:
        self.typedefs: dict[str, Type] = {}

    def function(self, items: list[_Item]) -> Function | None:
        *before, parameters = _merge_tags(items)
        result, name = self._declared(before)
        if not name or not isinstance(parameters, _Group) or not isinstance(before[-1], str):
            return None
        types = tuple(self._declared(_merge_tags(part))[0] for part in _split(parameters.items, ","))
        return Function(name, result, () if types == (VOID,) else types)

    def variables(self, items: list[_Item]) -> Iterator[tuple[str, bool]]:
        """Yield the name of each variable that is defined, and whether nothing can be written through it."""
        base: list[_Item] = []
        for part in _split(_merge_tags(items), ","):
            head = base + (part[: part.index("=")] if "=" in part else part)
            kind, name = self._declared(head)
            base = base or [item for item in _words(head[: head.index("*")] if "*" in head else head) if item != name]
            after = head[head.index(name) + 1 :] if name in head else []
            if not name or (after and isinstance(after[0], _Group) and after[0].bracket == "("):
                continue
            if "typedef" in head:
                self.typedefs[name] = kind
            elif "extern" not in head or "=" in part:
                inner = [
                    word for item in head if isinstance(item, _Group) and item.bracket == "(" for word in item.items
                ]
                if name in inner:  # a pointer to a function
                    yield name, "const" in inner[: inner.index(name)]
                else:
                    yield name, head.count("const") > head.count("*") + self._type(_words(head), name).pointers

    def _declared(self, items: list[_Item]) -> tuple[Type, str]:
        """Return the type and the name, if there is one, of a declaration without its value."""
        words = [word for word in _words(items) if word not in _QUALIFIERS]
        groups = [item for item in items if isinstance(item, _Group)]
        if groups and groups[0].bracket == "(" and groups[0].items[:1] == ["*"]:
            return Type("function", 1), "".join(_words(groups[0].items)[-1:])
        typed = len(words) > 1 or any(group.bracket == "(" for group in groups[:1] if words)  # or by typeof
        named = typed and words[-1] not in _REAL and not _WHOLE.fullmatch(words[-1]) and " " not in words[-1]
        name = words[-1] if named and words[-1] not in _TAGGED else ""
        kind = self._type(words, name)
        pointers = items.count("*") + sum(group.bracket == "[" for group in groups)
        return Type(kind.name, kind.pointers + pointers, kind.written), name

    def _type(self, words: list[str], name: str) -> Type:
        words = [word for word in words if word not in _QUALIFIERS]
        written = " ".join(words[:-1] if name and words[-1:] == [name] else words)
        known = self.typedefs.get(written, Type(written))
        return Type(known.name, known.pointers, "" if known.pointers else written)


def _nest(text: str) -> list[_Item]:
    """Return the tokens, with brackets as groups and without annotations."""
    open_groups = [_Group("")]
    for token in _TOKEN.findall(text):
        items = open_groups[-1].items
        if token in ("(", "[", "{"):
            open_groups.append(group := _Group(token))
            if items and isinstance(items[-1], str) and items[-1] in _ANNOTATIONS:
                items.pop()
            else:
                items.append(group)
        elif token not in (")", "]", "}"):
            items.append(token)
        elif len(open_groups) > 1:
            open_groups.pop()
    return open_groups[0].items


def _definitions(items: list[_Item]) -> Iterator[tuple[list[_Item], _Group | None]]:
    """Yield each declaration, with its body if it defines a function."""
    head: list[_Item] = []
    for item in items:
        after_parameters = head and isinstance(head[-1], _Group) and head[-1].bracket == "("
        if isinstance(item, _Group) and item.bracket == "{" and after_parameters and "=" not in head:
            yield head, item
            head = []
        elif item == ";":
            yield head, None
            head = []
        else:
            head.append(item)


def _merge_tags(items: list[_Item]) -> list[_Item]:
    """Make one word of each `struct Tag {...}`. One without a tag is told from others by its members."""
    merged: list[_Item] = []
    for item in items:
        last = merged[-1] if merged and isinstance(merged[-1], str) else ""
        is_body = isinstance(item, _Group) and item.bracket == "{"
        if last in _TAGGED:
            merged[-1] = f"{last} {item if isinstance(item, str) else _words(item.items)}"
        elif not (is_body and " " in last):
            merged.append(item)
    return merged


def _split(items: list[_Item], separator: str) -> list[list[_Item]]:
    parts: list[list[_Item]] = [[]]
    for item in items:
        if item == separator:
            parts.append([])
        else:
            parts[-1].append(item)
    return [part for part in parts if part]


def _words(items: list[_Item]) -> list[str]:
    return [item for item in items if isinstance(item, str) and (item[0].isalpha() or item[0] in "_$\\")]


def _groups(group: _Group) -> Iterator[_Group]:
    for each in (pending := [group]):
        yield each
        pending += [item for item in each.items if isinstance(item, _Group)]
