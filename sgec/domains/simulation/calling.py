"""Programs as Python callables, for a simulator that runs in Python."""

import ast
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from sgec.codegen.build import Extension
from sgec.domains.programs.language import Language
from sgec.domains.programs.printing import as_function, parse_program
from sgec.errors import counted

Program = Callable[..., Any]


class ProgramFailed(BaseException):
    """The evolved program failed, which ends its case. A simulator's `except Exception` does not catch it."""


def program_maker(text: str, language: Language, guarded: bool = False) -> Callable[[], Program]:
    """Return a function that makes the program afresh in CPython, with its memory at 0.

    A `guarded` program raises ProgramFailed for any exception, and for results that are not its outputs.
    """
    is_source = any(isinstance(node, ast.FunctionDef) and node.name == "program" for node in parse_program(text).body)
    with warnings.catch_warnings(action="ignore"):
        code = compile(text if is_source else as_function(text, language), "<program>", "exec")

    def make() -> Program:
        scope: dict[str, Any] = {"__name__": "program"}
        exec(code, scope)
        return _guarded(scope["program"], language) if guarded else scope["program"]

    return make


def _guarded(program: Program, language: Language) -> Program:
    count = len(language.outputs)

    def call(*inputs: float) -> Any:
        _check_count(inputs, language)
        try:
            result = program(*inputs)
            outputs = (result,) if count == 1 else tuple(result)
        except Exception as error:
            raise ProgramFailed from error
        if len(outputs) != count or not all(isinstance(output, int | float) for output in outputs):
            raise ProgramFailed
        return result

    return call


def _check_count(inputs: tuple[Any, ...], language: Language) -> None:
    if len(inputs) != len(language.inputs):
        names = ", ".join(language.inputs)
        raise TypeError(f"program takes {counted(len(language.inputs), 'input')} ({names}), not {len(inputs)}")


def with_arrays(program: Program, outputs: int) -> Program:
    """Return a program that is given its inputs as floats, and that takes arrays of candidates too."""

    def call(*inputs: Any) -> Any:
        if not _has_array(inputs):
            return program(*map(float, inputs))
        results = [program(*candidate) for candidate in _candidates(inputs).T.tolist()]
        return _by_output(np.array(results, float).reshape(-1, outputs).T)

    return call


def native_program(native: Extension, caller: Any, language: Language) -> Program:
    """Return a callable for whichever program has been compiled behind an `sgec_Caller`."""
    ffi, lib, input_count, output_count = native.ffi, native.lib, len(language.inputs), len(language.outputs)
    call_natively, outputs, width = lib.simulation_call, caller.sgec_outputs, lib.SGEC_CANDIDATES
    rows = np.frombuffer(ffi.buffer(caller.sgec_candidates, 8 * width * (input_count + output_count))).reshape(
        -1, width
    )

    def on_arrays(inputs: tuple[Any, ...]) -> Any:
        candidates = _candidates(inputs)
        results = np.empty((output_count, candidates.shape[1]))
        for start in range(0, candidates.shape[1], width):
            count = min(width, candidates.shape[1] - start)
            rows[:input_count, :count] = candidates[:, start : start + count]
            caller.sgec_call_on_candidates(caller, count)
            results[:, start : start + count] = rows[input_count:, :count]
        if caller.sgec_failed:
            raise ProgramFailed
        return _by_output(results)

    def program(*inputs: Any) -> Any:
        if len(inputs) != input_count:
            _check_count(inputs, language)
        if _has_array(inputs):
            return on_arrays(inputs)
        wholes = call_natively(caller, inputs)
        if wholes < 0:
            raise ProgramFailed
        if output_count == 1:
            return int(outputs[0]) if wholes else outputs[0]
        return tuple(int(outputs[at]) if wholes >> at & 1 else outputs[at] for at in range(output_count))

    return program


def _has_array(inputs: tuple[Any, ...]) -> bool:
    return np.ndarray in map(type, inputs) and any(map(np.ndim, inputs))


def _candidates(inputs: tuple[Any, ...]) -> Any:
    """Return a row for each input, and a column for each candidate."""
    shapes = {np.shape(each) for each in inputs} - {()}
    if len(shapes) > 1 or len(shape := shapes.pop()) > 1:
        raise ValueError("The arrays given to program must have one dimension, and one length.")
    candidates = np.empty((len(inputs), *shape))
    for row, each in enumerate(inputs):
        candidates[row] = each
    return candidates


def _by_output(results: Any) -> Any:
    return results[0] if len(results) == 1 else tuple(results)
