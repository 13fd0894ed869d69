"""Teaches numba to call `program`, which is a pointer to `sgec_Caller` of templates/domains/simulation/caller.h.

Importing this needs numba.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import carray, types
from numba.core import errors, typing
from numba.extending import intrinsic, lower_builtin, models, overload, register_model

from sgec.errors import counted

CANDIDATES = 64  # SGEC_CANDIDATES
_CALL, _CALL_ON_CANDIDATES, _OUTPUTS, _CANDIDATES = range(4)  # the places of the fields
_POINTER, _DOUBLE, _INTEGER = ir.IntType(8).as_pointer(), ir.DoubleType(), ir.IntType(64)
_intrinsic: Any = intrinsic  # its annotations are for the typing function, not for calls
_NUMBERS = (types.Integer, types.Float, types.Boolean)


def _call() -> None:
    """Stands for a call of a program, which `_lower_call` turns into code."""


class ProgramType(types.Callable):
    def __init__(self, inputs: int, outputs: int) -> None:
        self.inputs, self.outputs = inputs, outputs
        super().__init__(f"program({inputs} -> {outputs})")

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        arguments = [types.unliteral(argument) for argument in arguments]
        if keywords or len(arguments) != self.inputs:
            raise errors.TypingError(f"program takes {counted(self.inputs, 'input')}, by position")
        if not all(isinstance(each, _NUMBERS) or _is_vector(each) for each in arguments):
            raise errors.TypingError("the inputs of program are numbers, or arrays of one dimension")
        output = types.float64[::1] if any(map(_is_vector, arguments)) else types.float64
        result = output if self.outputs == 1 else types.UniTuple(output, self.outputs)
        return typing.signature(result, *arguments, recvr=self)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, signature: Any) -> Any:
        return _call


register_model(ProgramType)(models.OpaqueModel)


def _is_vector(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.ndim == 1 and isinstance(kind.dtype, _NUMBERS)


def _field(builder: Any, caller: Any, place: int, kind: Any) -> Any:
    """Load a pointer to `kind` from the caller."""
    fields = builder.bitcast(caller, kind.as_pointer().as_pointer())
    return builder.load(builder.gep(fields, [_INTEGER(place)]))


@_intrinsic
def as_program(context: Any, pointer: Any, kind: Any) -> Any:
    return kind.instance_type(pointer, kind), lambda context, builder, signature, arguments: arguments[0]


@lower_builtin(_call, ProgramType, types.VarArg(types.Any))
def _lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (program, *kinds), (caller, *values) = signature.args, arguments
    if any(map(_is_vector, kinds)):
        return _lower_call_on_arrays(context, builder, signature, arguments)
    reals = [context.cast(builder, value, kind, types.float64) for value, kind in zip(values, kinds, strict=True)]
    call = _field(builder, caller, _CALL, ir.FunctionType(_DOUBLE, [_POINTER] + [_DOUBLE] * len(reals)))
    first = builder.call(call, [caller, *reals])
    if program.outputs == 1:
        return first
    outputs = _field(builder, caller, _OUTPUTS, _DOUBLE)
    rest = [builder.load(builder.gep(outputs, [_INTEGER(at)])) for at in range(1, program.outputs)]
    return context.make_tuple(builder, signature.return_type, [first, *rest])


# ---- Calls on arrays of candidates ----


@_intrinsic
def _candidates(context: Any, program: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _field(builder, arguments[0], _CANDIDATES, _DOUBLE)

    return types.CPointer(types.float64)(program), lower


@_intrinsic
def _call_on_candidates(context: Any, program: Any, count: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [_POINTER, _INTEGER])
        builder.call(_field(builder, arguments[0], _CALL_ON_CANDIDATES, kind), arguments)
        return context.get_dummy_value()

    return types.void(program, types.int64), lower


def _length(inputs: Any) -> Any:
    """Return the length of the arrays among the inputs, or -1."""


@overload(_length)
def _overload_length(inputs: Any) -> Any:
    def with_array(inputs: Any) -> Any:
        if _length(inputs[1:]) >= 0 and _length(inputs[1:]) != len(inputs[0]):
            raise ValueError("The arrays given to program differ in length.")
        return len(inputs[0])

    def with_number(inputs: Any) -> Any:
        return _length(inputs[1:])

    def with_nothing(inputs: Any) -> Any:
        return -1

    return with_nothing if not len(inputs) else with_array if _is_vector(inputs[0]) else with_number


def _write_inputs(rows: Any, row: Any, inputs: Any, start: Any, count: Any) -> None:
    """Copy some candidates' inputs to their rows."""


@overload(_write_inputs)
def _overload_write_inputs(rows: Any, row: Any, inputs: Any, start: Any, count: Any) -> Any:
    def with_array(rows: Any, row: Any, inputs: Any, start: Any, count: Any) -> None:
        for at in range(count):
            rows[row, at] = inputs[0][start + at]
        _write_inputs(rows, row + 1, inputs[1:], start, count)

    def with_number(rows: Any, row: Any, inputs: Any, start: Any, count: Any) -> None:
        for at in range(count):
            rows[row, at] = inputs[0]
        _write_inputs(rows, row + 1, inputs[1:], start, count)

    def with_nothing(rows: Any, row: Any, inputs: Any, start: Any, count: Any) -> None:
        pass

    return with_nothing if not len(inputs) else with_array if _is_vector(inputs[0]) else with_number


def _lower_call_on_arrays(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (kind, *kinds), (caller, *values) = signature.args, arguments
    first_output, outputs = kind.inputs, kind.outputs

    def call(program: Any, inputs: Any) -> Any:
        rows = carray(_candidates(program), (first_output + outputs, CANDIDATES))
        length = _length(inputs)
        results = np.empty((outputs, length))
        for start in range(0, length, CANDIDATES):
            count = min(CANDIDATES, length - start)
            _write_inputs(rows, 0, inputs, start, count)
            _call_on_candidates(program, count)
            for output in range(outputs):
                for at in range(count):
                    results[output, start + at] = rows[first_output + output, at]
        return results

    def row_of(table: Any, at: Any) -> Any:
        return table[at]

    inputs, table_type = types.Tuple(kinds), types.float64[:, ::1]
    packed = [caller, context.make_tuple(builder, inputs, values)]
    table = context.compile_internal(builder, call, table_type(kind, inputs), packed)
    row_type = types.float64[::1](table_type, types.int64)
    rows = [context.compile_internal(builder, row_of, row_type, [table, _INTEGER(at)]) for at in range(outputs)]
    context.nrt.decref(builder, table_type, table)
    return rows[0] if outputs == 1 else context.make_tuple(builder, signature.return_type, rows)
