"""The C reader of Python programs, and Python's own, each giving a tree of nested tuples."""

import ast
import warnings
from functools import cache

from sgec.codegen.build import Source, declarations_in, load
from sgec.codegen.lexicon import Meaning, build_lexicon

CODE = """
#include "reader/python.h"
static Tree tree;
static Tree *read_text(const Word *words, size_t count, const char *text, size_t length) {
    Arena arena = {0};
    Lexicon lexicon = lexicon_of(&arena, words, count);
    free(tree.memory.bytes); /* so that the sanitizers see each text's own bounds */
    tree = (Tree){0};
    enum Parsed parsed = parse_python(&tree, &lexicon, (Text){text, length});
    arena_free(arena);
    return parsed == PARSED ? &tree : NULL;
}
"""
DECLARATIONS = """
typedef struct { uint16_t op; uint8_t arity; int32_t index; uint32_t args[4];
                 double number; uint32_t first_item; uint32_t start; ...; } Syntax;
typedef struct { Syntax *nodes; uint32_t count; uint32_t *next_item; uint32_t *letters; Text *names; ...; } Tree;
Tree *read_text(const Word *words, size_t count, const char *text, size_t length);
int64_t integer_of(const Syntax *leaf);
"""
KNOWN = ["a", "größe", "a_rather_long_name"]
NO_NODE = 2**32 - 1
HAVE_ITEMS = {"CHAIN", "LIST", "TUPLE", "CALL", "COMPREHENSION", "GENERATOR", "BLOCK", "ASSIGN", "DEF"}
SPELLED = "Add Sub Div FloorDiv Mod Pow BitAnd BitOr BitXor Invert And Or Not Lt Gt Eq In Is Pass Break Continue"
OPS = {name: name.upper() for name in SPELLED.split()} | {
    "Mult": "MUL",
    "USub": "NEG",
    "UAdd": "POS",
    "LtE": "LE",
    "GtE": "GE",
    "NotEq": "NE",
    "NotIn": "NOT_IN",
    "IsNot": "IS_NOT",
    "LShift": "LEFT_SHIFT",
    "RShift": "RIGHT_SHIFT",
}


@cache
def native():
    declarations = declarations_in("engine/abi.h", "reader/syntax.h") + DECLARATIONS
    extension = load(Source("reader", CODE, declarations))
    lib = extension.lib
    meanings = {(name, lib.BARE): Meaning(lib.OP_VARIABLE, number) for number, name in enumerate(KNOWN)}
    names = {getattr(lib, name): name[3:] for name in dir(lib) if name.startswith("OP_")}
    return extension, build_lexicon(extension.ffi, meanings), names


def read_in_c(text, convert=True):
    """Return the tree, or None if the text is malformed."""
    extension, (words, _), op_names = native()
    data = text if isinstance(text, bytes) else text.encode()
    padded = extension.ffi.new("char[]", data + bytes(32))
    tree = extension.lib.read_text(words, len(words), padded, len(data))
    if not tree or not convert:
        return bool(tree) or None

    def converted(at):
        if at == NO_NODE:
            return None
        node = tree.nodes[at]
        op = op_names[node.op]
        if op == "VARIABLE":
            return KNOWN[node.index]
        if op == "NAME":
            name = tree.names[node.index]
            return extension.ffi.unpack(name.bytes, name.length).decode()
        if op == "STRING":
            return op, "".join(map(chr, tree.letters[node.start : node.start + node.index]))
        if op == "INTEGER":
            return op, extension.lib.integer_of(tree.nodes + at)
        if op in ("FLOAT", "TRUTH"):
            return op, node.number
        parts = list(node.args[0 : node.arity])
        item = node.first_item if op in HAVE_ITEMS else NO_NODE
        while item != NO_NODE:
            parts.append(item)
            item = tree.next_item[item]
        assert op not in HAVE_ITEMS or len(parts) == node.arity + node.index
        assert all(part < at or part == NO_NODE for part in parts)
        return op + "=" + op_names[node.index] if op == "AUGMENTED" else op, *map(converted, parts)

    return converted(tree.count - 1)


class Unread(Exception):
    """Python that the reader has no node for."""


def read_in_python(text):
    """Return the tree, or None if Python does not compile the text as a function's body."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            body = ast.parse(text).body
            function = ast.parse("def f(): pass")
            function.body[0].body = body or function.body[0].body
            compile(function, "text", "exec")
        except (SyntaxError, ValueError):
            return None
    return block(body) or ("PASS",)


def block(statements):
    parts = list(map(plain, statements))
    return None if not parts else parts[0] if len(parts) == 1 else ("BLOCK", *parts)


def op_of(node):
    if type(node).__name__ not in OPS:
        raise Unread
    return OPS[type(node).__name__]


def constant(value):
    if value is None:
        return ("NONE",)
    kinds = {bool: "TRUTH", int: "INTEGER", float: "FLOAT", str: "STRING"}
    if type(value) not in kinds:
        raise Unread
    return ("HUGE_INTEGER",) if type(value) is int and value >= 2**63 else (kinds[type(value)], value)


def plain(node):
    match node:
        case None:
            return None
        case ast.Name(name):
            return name
        case ast.Constant(value):
            return constant(value)
        case ast.Expr(value):
            return plain(value)
        case ast.BinOp(left, op, right):
            return op_of(op), plain(left), plain(right)
        case ast.UnaryOp(op, value):
            return op_of(op), plain(value)
        case ast.BoolOp(op, values):
            result = plain(values[0])
            for value in values[1:]:
                result = op_of(op), result, plain(value)
            return result
        case ast.Compare(first, ops, rest):
            pairs = [(op_of(op), plain(a), plain(b)) for op, a, b in zip(ops, [first, *rest], rest, strict=False)]
            return pairs[0] if len(pairs) == 1 else ("CHAIN", *pairs)
        case ast.IfExp(test, yes, no):
            return "IF", plain(test), plain(yes), plain(no)
        case ast.List(items) | ast.Tuple(items):
            return type(node).__name__.upper(), *map(plain, items)
        case ast.Subscript(value, index):
            return "SUBSCRIPT", plain(value), plain(index)
        case ast.Slice(lower, upper, step):
            return "SLICE", plain(lower), plain(upper), plain(step)
        case ast.Attribute(value, name):
            return "ATTRIBUTE", plain(value), name
        case ast.Call(function, arguments, keywords):
            return "CALL", plain(function), *map(plain, arguments + keywords)
        case ast.keyword(name, value) if name:
            return "KEYWORD", name, plain(value)
        case ast.ListComp(element, loops) | ast.GeneratorExp(element, loops):
            clauses = []
            for loop in loops:
                clauses.append(("FOR_CLAUSE", plain(loop.target), plain(loop.iter)))
                clauses += [("IF_CLAUSE", plain(test)) for test in loop.ifs]
            return "COMPREHENSION" if isinstance(node, ast.ListComp) else "GENERATOR", plain(element), *clauses
        case ast.Assign(targets, value):
            return "ASSIGN", plain(value), *map(plain, targets)
        case ast.AugAssign(target, op, value):
            return "AUGMENTED=" + op_of(op), plain(target), plain(value)
        case ast.Delete([target]):
            return "DELETE", plain(target)
        case ast.If(test, body, other):
            return "IF_STATEMENT", plain(test), block(body), block(other)
        case ast.While(test, body, other):
            return "WHILE", plain(test), block(body), block(other)
        case ast.For(target, iterable, body, other):
            return "FOR", plain(target), plain(iterable), block(body), block(other)
        case ast.FunctionDef(name, arguments, body):
            names = [argument.arg for argument in arguments.args]
            required = len(names) - len(arguments.defaults)
            optional = [("KEYWORD", n, plain(v)) for n, v in zip(names[required:], arguments.defaults, strict=True)]
            return "DEF", name, block(body), *names[:required], *optional
        case ast.Return(value):
            return "RETURN", plain(value)
    return (op_of(node),)
