"""Running exported models."""

import ctypes
import os
import subprocess
import tempfile

import numpy as np
import sympy


def run_python(source, rows):
    names = {}
    exec(source, names)
    return names["model"](rows)


def run_c(sources, rows, folder, result=ctypes.c_double):
    """Build functions, given by name, as strict C99, and return each one's value on each row."""
    library = os.path.join(tempfile.mkdtemp(dir=folder), "models.so")
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    command = [*os.environ.get("CC", "cc").split(), *flags, "-x", "c", "-", "-o", library, "-lm"]
    subprocess.run(command, input="".join(sources.values()).encode(), check=True)
    loaded, rows = ctypes.CDLL(library), [(ctypes.c_double * len(row))(*row) for row in np.asarray(rows, float)]
    functions = [getattr(loaded, name) for name in sources]
    for function in functions:
        function.restype = result
    return [np.array([function(row) for row in rows]) for function in functions]


def run_sympy(expression, names, rows):
    symbols = {symbol.name: symbol for symbol in expression.free_symbols}
    function = sympy.lambdify([symbols.get(name, sympy.Dummy()) for name in names], expression, "numpy")
    with np.errstate(all="ignore"):
        return np.broadcast_to(function(*np.asarray(rows).T), len(rows)).astype(float)
