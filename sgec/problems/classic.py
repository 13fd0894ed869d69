"""Koza's problems: multiplexers, parity and the lawnmower."""

from functools import partial
from importlib.resources import as_file, files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.domains.base import Problem
from sgec.problems.bundled import Bundled


def multiplexer(address_bits: int) -> Problem:
    """The inputs are a0, a1, ... and then d0, d1, ...; the output is d[a0 + 2*a1 + ...]. SGE calls them s and i."""
    lines = 2**address_bits
    x = _every_case(address_bits + lines)
    y = x[np.arange(len(x)), address_bits + x[:, :address_bits] @ 2 ** np.arange(address_bits)]

    def named(address: str, data: str) -> list[str]:
        return [f"{address}{i}" for i in range(address_bits)] + [f"{data}{i}" for i in range(lines)]

    aliases = {name: column for letters in ("si", "AD") for column, name in enumerate(named(*letters))}
    return _boolean(x, y, names=named("a", "d"), aliases=aliases)


def parity(bits: int) -> Problem:
    """The output is true when an even number of the inputs are."""
    x = _every_case(bits)
    aliases = {f"{letter}{i}": i for letter in "dD" for i in range(bits)}
    return _boolean(x, x.sum(axis=1) % 2 == 0, names=[f"b{i}" for i in range(bits)], aliases=aliases)


def lawnmower(steps: int | None = None) -> Problem:
    from sgec.domains.c.problem import CDomain

    with as_file(files("sgec.grammars").joinpath("lawnmower.c")) as path:
        return CDomain(path, steps=steps)


def _boolean(*table: Any, **options: Any) -> Problem:
    from sgec.domains.boolean import Boolean  # only when it is run: every command lists the bundled problems

    return Boolean(*table, **options)


def _every_case(inputs: int) -> NDArray[np.int64]:
    return np.arange(2**inputs)[:, None] >> np.arange(inputs) & 1


PROBLEMS = {
    "mux6": Bundled("the 6-multiplexer: 64 cases", "mux6.bnf", partial(multiplexer, 2)),
    "mux11": Bundled("the 11-multiplexer: 2,048 cases", "mux11.bnf", partial(multiplexer, 3)),
    "parity5": Bundled("even parity of 5 bits: 32 cases", "parity5.bnf", partial(parity, 5)),
    "lawnmower": Bundled("mow 64 squares: a domain in one C file", "lawnmower.bnf", lawnmower),
}
