"""Data sets for the regression benchmarks. Each is a function from a seed to x, y, test x and test y."""

import os
from pathlib import Path

import numpy as np


def pagie(seed):
    """The 676-point grid. The test points are a finer grid over the same square."""

    def grid(axis):
        x = np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2)
        return x, (1 / (1 + x**-4)).sum(1)

    return *grid(np.linspace(-5, 5, 26)), *grid(np.linspace(-5, 5, 100))


def drawn(function, low, high, columns, rows, noise=0.0, margin=0.0):
    """Uniform inputs. The test rows reach `margin` further out, and have the same noise."""

    def make(seed):
        rng = np.random.default_rng(seed)
        x = rng.uniform(low, high, (rows, columns))
        test = rng.uniform(np.subtract(low, margin), np.add(high, margin), (5000, columns))
        y, test_y = (function(*each.T) + noise * rng.standard_normal(len(each)) for each in (x, test))
        return x, y, test, test_y

    return make


def split(load):
    """A real table, with a random quarter held out."""

    def make(seed):
        x, y = load()
        test, train = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 4])
        return x[train], y[train], x[test], y[test]

    return make


def friedman1(a, b, c, d, e, *unused):
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def bundled(name, target=None):
    """One of scikit-learn's tables, with its own target or one of its columns as the target."""

    def load():
        from sklearn import datasets

        x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        return (x, y) if target is None else (np.delete(x, target, 1), x[:, target])

    return load


def corpus(name, **how):
    def load():
        from sgec.data.tables import read_table

        table = read_table(Path(os.environ["SGEC_CORPUS"], "data", name), **how)
        return table.x, table.y

    return load


_FRIEDMAN_BOX = [0, 40 * np.pi, 0, 1], [100, 560 * np.pi, 1, 11], 4

# The targets are set on these.
TARGETED = {
    "pagie": pagie,
    "friedman1": drawn(friedman1, 0, 1, 10, 10_000),
    "friedman1-noisy": drawn(friedman1, 0, 1, 10, 10_000, noise=1),
    "vladislavleva4": drawn(lambda *x: 10 / (5 + sum((v - 3) ** 2 for v in x)), 0.05, 6.05, 5, 1024, margin=0.3),
    "diabetes": split(bundled("diabetes")),
    "concrete": split(corpus("concrete.txt")),
}

# The defaults were tuned on these too.
OTHERS = {
    "friedman2": drawn(lambda a, b, c, d: np.hypot(a, b * c - 1 / (b * d)), *_FRIEDMAN_BOX, 500, noise=125),
    "friedman3": drawn(lambda a, b, c, d: np.arctan((b * c - 1 / (b * d)) / a), *_FRIEDMAN_BOX, 500, noise=0.1),
    "kotanchek": drawn(lambda a, b: np.exp(-((a - 1) ** 2)) / (1.2 + (b - 2.5) ** 2), 0.3, 4, 2, 100),
    "poly10": drawn(
        lambda *x: x[0] * x[1] + x[2] * x[3] + x[4] * x[5] + x[0] * x[6] * x[8] + x[2] * x[5] * x[9], -1, 1, 10, 500
    ),
    "keijzer11": drawn(lambda a, b: a * b + np.sin((a - 1) * (b - 1)), -3, 3, 2, 400),
    "velocities": drawn(lambda c, u, v: (u + v) / (1 + u * v / c**2), 1, 5, 3, 2000),
    "wine-alcohol": split(bundled("wine", 0)),
    "cancer-texture": split(bundled("breast_cancer", 1)),
    "heart-rate": split(corpus("cleveland.data", target=7, drop_missing=True)),
    "banknote-entropy": split(corpus("banknote_train.csv", target=3)),
}
FROM_CORPUS = ("concrete", "heart-rate", "banknote-entropy")
