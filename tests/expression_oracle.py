"""Python's own reading of a printed expression, one row at a time, with the functions as their tools define them."""

import math
import random
import warnings
from types import SimpleNamespace

import numpy as np

from sgec.codegen.arrays import Batch
from sgec.grammar.analysis import heights
from sgec.grammar.model import Ref

SCORED, MALFORMED = 1, 2
F = np.float64


class Infix:
    __array_ufunc__ = None

    def __init__(self, left=None):
        self.left = left

    def __ror__(self, left):
        return Infix(left)

    def __or__(self, right):
        return pdiv(self.left, right)


class Row:
    """x[i], x[:, i] and x.iloc[:, i] of one row."""

    def __init__(self, values):
        self.values, self.iloc = values, self

    def __getitem__(self, index):
        return self.values[index[1] if isinstance(index, tuple) else index]


def real(function):
    return lambda *arguments: F(function(*map(F, arguments)))


pdiv = real(lambda a, b: 1 if b == 0 else a / b)
REAL = "sin cos tan tanh exp log log1p sqrt sinh cosh log2 log10 expm1 cbrt floor ceil arcsin arccos arctan arctan2"
OTHER = "abs sign square minimum maximum logical_and logical_or logical_not logical_xor"
NUMPY = {name: real(getattr(np, name)) for name in REAL.split()} | {name: getattr(np, name) for name in OTHER.split()}
NUMPY |= {"where": lambda *arguments: np.where(*arguments)[()], "pow": real(np.power), "pi": math.pi, "e": math.e}
FUNCTIONS = NUMPY | {
    "np": SimpleNamespace(**NUMPY),
    "math": SimpleNamespace(**NUMPY),
    "_div_": Infix(),
    "pdiv": pdiv,
    "protdiv": pdiv,
    "div": real(lambda a, b: np.finfo(F).max if b == 0 else a / b),
    "inverse": real(lambda a: 1 / a),
    "aq": real(lambda a, b: a / np.sqrt(1 + b**2)),
    "plog": real(lambda a: np.log(1 + abs(a))),
    "rlog": real(lambda a: 1 if a == 0 else np.log(abs(a))),
    "klog": real(lambda a: 0 if a == 0 else np.log(abs(a))),
    "_log_": real(lambda a: 0 if a <= 0 else np.log(a)),
    "psqrt2": real(lambda a: np.sign(a) * np.sqrt(abs(a))),
    "ppow": real(lambda a, b: abs(a) ** b),
    "ppow2": real(lambda a, b: np.sign(a) * abs(a) ** b),
    "_pow_": real(np.power),
    "_exp_": real(lambda a: math.nan if np.exp(a) == math.inf else np.exp(a)),
    "_sig_": real(lambda a: 1 / (1 + np.exp(-a))),
    **dict.fromkeys(["psqrt", "_sqrt_"], real(lambda a: np.sqrt(abs(a)))),
    **dict.fromkeys(["inv", "_inv_"], real(lambda a: 1 if a == 0 else 1 / a)),
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "neg": np.negative, "min_": np.minimum},
    **{"max_": np.maximum, "psin": NUMPY["sin"], "pcos": NUMPY["cos"], "if_": NUMPY["where"]},
    **{"and_": np.logical_and, "or_": np.logical_or, "not_": np.logical_not},
    "nand_": lambda a, b: np.bool_(not (a and b)),
    "nor_": lambda a, b: np.bool_(not (a or b)),
    "less_than_or_equal": np.less_equal,
    "greater_than_or_equal": np.greater_equal,
    "tune": float,
}


def values(text, x, names=None):
    """Return the text's value on each row; NaN if arithmetic fails, and None if Python cannot run it at all."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        try:
            code = compile(text.strip(), "<phenotype>", "eval")
            found = []
            for row in x:
                named = {name: row[column] for name, column in (names or {}).items()}
                value = eval(code, FUNCTIONS, {"x": Row(row)} | named)
                found.append(math.nan if isinstance(value, complex) else float(value))
            return np.array(found)
        except ArithmeticError:
            return np.full(len(x), np.nan)
        except (SyntaxError, TypeError, NameError, IndexError, AttributeError):
            return None


def rmse(predicted, y):
    with np.errstate(all="ignore"):
        error = math.inf if predicted is None else math.sqrt(np.mean((predicted - y) ** 2))
    return error if error < math.inf else math.inf


def sentences(grammar, count, depth=4, seed=0):
    """Return random sentences. Past the depth, they head for the leaves."""
    rng, least = random.Random(seed), heights(grammar)

    def expand(name, left):
        choices = grammar.by_name[name].productions
        if left <= 0:
            choices = [p for p in choices if all(least[s.name] < max(3, least[name]) for s in p if isinstance(s, Ref))]
            choices = [p for p in choices if Ref(name) not in p] or choices
        return "".join(expand(s.name, left - 1) if isinstance(s, Ref) else s for s in rng.choice(choices))

    return [expand(grammar.start, rng.randint(1, depth)) for _ in range(count)]


def native(problem, grammar, texts, cases=False, cutoff=math.inf, share=True):
    """Return the evaluator's rows of scores and its outcomes."""
    with problem.fitter(grammar, problem.open_native(grammar, 1, cases, share=share)) as fitter:
        batch = Batch(fitter.extension, texts, fitter.evaluator.extras, cutoff)
        assert fitter.extension.lib.expression_score(fitter.evaluator, batch.pointer)
    return batch.scores, batch.outcomes
