"""The functions and values that a simulator reaches through its globals and its closure."""

import dis
import random
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from sgec.domains.base import digest

_KNOWN_TO_NUMBA = ("numba", "numpy", "random", "operator", "math")  # it has its own forms of their functions
_GENERATORS = (random.Random, np.random.RandomState)


def is_users_function(value: Any) -> bool:
    return isinstance(value, FunctionType) and str(value.__module__).partition(".")[0] not in _KNOWN_TO_NUMBA


def named_values(function: FunctionType) -> dict[str, Any]:
    """Return the globals and the variables of enclosing functions that a function may use."""
    values = {name: function.__globals__[name] for name in _names(function) if name in function.__globals__}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            values[name] = cell.cell_contents
    return values


def reached_functions(simulator: FunctionType) -> list[FunctionType]:
    """Return the simulator and the user's functions that it may call, whether or not numba has been given them."""
    reached = [simulator]
    for function in reached:
        plain = (getattr(value, "py_func", value) for value in named_values(function).values() if callable(value))
        reached += [each for each in dict.fromkeys(filter(is_users_function, plain)) if each not in reached]
    return reached


def draws_random_numbers(simulator: FunctionType) -> bool:
    for function in reached_functions(simulator):
        if "random" in _names(function):
            return True
        for value in named_values(function).values():
            if value is random or value is np.random or isinstance(getattr(value, "__self__", None), _GENERATORS):
                return True
    return False


def calls_random_seed(simulator: FunctionType) -> bool:
    """Whether it seeds the standard library's generator itself."""
    for function in reached_functions(simulator):
        values = named_values(function)
        for code in _codes(function.__code__):
            for first, second in pairwise(dis.get_instructions(code)):
                value = values.get(first.argval) if first.opname in ("LOAD_GLOBAL", "LOAD_DEREF") else None
                if value is random.seed or (value is random and second.argval == "seed"):
                    return True
    return False


def snapshot(simulator: FunctionType) -> str:
    """Return a hash that changes with the values that numba would fix in the compiled code."""
    parts: list[Any] = []
    for function in reached_functions(simulator):
        parts += [hash(function.__code__), function.__defaults__]
        for value in named_values(function).values():
            if isinstance(value, ModuleType):
                parts += [vars(value).get(name) for name in _names(function)]
            else:
                parts += value if isinstance(value, tuple) else [value]
    return digest(*(np.atleast_1d(part) if isinstance(part, np.ndarray) else part for part in parts))


def _names(function: FunctionType) -> list[str]:
    return [name for code in _codes(function.__code__) for name in code.co_names]


def _codes(code: CodeType) -> Iterator[CodeType]:
    """Yield a function's code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)
