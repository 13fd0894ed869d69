"""The source of the native table evaluator, and opening it."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from sgec.codegen.build import Extension, Source, declarations_in
from sgec.codegen.engine import Evaluator
from sgec.codegen.render import render
from sgec.domains.table.packing import PackedTable, shuffle_for
from sgec.expressions.kinds import Kind, result_kind
from sgec.expressions.primitives import BY_NAME, FUNCTIONS, OPERATORS, Primitive
from sgec.expressions.vocabulary import Functions

# Links and derivatives need these, and so does the choice of a formula. Most grammars then share one build.
_FOR_FITTING = "pow exp log sqrt square abs sign sin cos tanh arcsin arccos lt le gt ge eq ne and if"


@lru_cache(maxsize=64)
def compiled_primitives(used: tuple[Primitive, ...], fitting: bool) -> tuple[Primitive, ...]:
    """Return the primitives of an evaluator for a grammar that uses these."""
    names = {primitive.name for primitive in used}
    names |= {primitive.on_truths for primitive in used if primitive.on_truths}
    if fitting:
        names |= {*_FOR_FITTING.split(), *(primitive.inverse for primitive in used if primitive.inverse)}
    own = [primitive for primitive in used if primitive.name not in BY_NAME]
    return tuple(primitive for primitive in (*OPERATORS, *FUNCTIONS, *own) if primitive.name in names)


def op_numbers(extension: Extension, primitives: tuple[Primitive, ...]) -> dict[Primitive, int]:
    """Return the number by which the evaluator knows each of its primitives."""
    functions = [primitive for primitive in primitives if primitive not in OPERATORS]
    numbers = {primitive: getattr(extension.lib, _op_name(primitive)) for primitive in OPERATORS}
    return numbers | {primitive: extension.lib.FIRST_FUNCTION + place for place, primitive in enumerate(functions)}


@lru_cache(maxsize=64)
def evaluator_source(
    used: tuple[Primitive, ...],
    single: bool,
    classes: bool,
    fitting: bool,
    code: tuple[tuple[str, str], ...],
    functions: Functions,
) -> Source:
    """Return the evaluator's source. `code` is the user's C files, which define `functions`."""
    primitives = compiled_primitives(used, fitting)
    text = render(
        "domains/table/evaluator.c.j2",
        primitives=primitives,
        functions=[primitive for primitive in primitives if primitive not in OPERATORS],
        ops={primitive.name: _op_name(primitive) for primitive in primitives},
        kinds=_kinds,
        single=single,
        classes=classes,
        fitting=fitting,
        user_functions=functions,
    )
    declarations = declarations_in("engine/abi.h", "reader/syntax.h", "domains/table/api.h")
    for name, arity in functions:
        declarations += f"double user_{name}({', '.join(['double'] * arity) or 'void'});\n"
    return Source("evaluator", text, declarations, tuple(name for name, _ in code[:1]), code)


def _op_name(primitive: Primitive) -> str:
    return f"OP_{primitive.name.upper() if primitive in OPERATORS else primitive.name}"


def _kinds(primitive: Primitive, plain: bool) -> list[str]:
    kinds = [result_kind(primitive, widest, plain) for widest in Kind]
    return ["KIND_REFUSED" if kind is None else f"KIND_{kind.name}" for kind in kinds]


def open_evaluator(extension: Extension, table: PackedTable, words: Any, settings: Mapping[str, Any]) -> Evaluator:
    """`words` is the lexicon with what it points into, and `settings` has the other fields of `Setup`."""
    ffi, lib = extension.ffi, extension.lib
    inputs = table.inputs
    levels = ffi.new("Levels[]", len(inputs.columns))
    for column, (values, codes) in inputs.levels.items():
        levels[column] = len(values), ffi.from_buffer(values), ffi.from_buffer("uint8_t[]", codes)
    first = ffi.cast("char *", ffi.from_buffer(inputs.columns))
    columns = [first + column * inputs.columns.strides[0] for column in range(len(inputs.columns))]
    columns += [ffi.NULL if response is None else ffi.from_buffer(response) for response in table.responses]
    setup = {
        "columns": ffi.new("void *[]", columns),
        "rows": inputs.rows,
        "stride": inputs.columns.shape[1],
        "inputs": len(inputs.columns),
        "shuffle": shuffle_for(inputs.rows),
        "levels": levels,
        "metric": getattr(lib, table.loss.native_metric),
        "spread": table.spread,
        "target_norm": table.target_norm,
        "words": words[0],
        "word_count": len(words[0]),
        **settings,
    }
    return Evaluator(lib.expression_open(ffi.new("Setup *", setup)), keep=(setup, words, table))
