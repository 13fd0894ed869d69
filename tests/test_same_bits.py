"""Scores and fits are the same to the bit on every processor and compiler.

The digests below were recorded once. Being `native`, the first test also runs on the portable path with clang. If a
change to the evaluator is meant to change results, record the new digests that the failure shows.
"""

import hashlib
from pathlib import Path

import expression_oracle as oracle
import numpy as np
import pytest

from sgec.grammar.reader import read_grammar
from sgec.regression.problem import Regression

GRAMMAR = read_grammar("""
<e> ::= (<e> <op> <e>) | (<e> <op> <e>) | <f>(<e>) | c*<v> + <e> | <v>**c | c*<v>**c*<v>**c | <v> | <v> | c
<op> ::= + | - | * | /
<f> ::= sin | cos | tan | exp | log | tanh | sqrt | arcsin | arctan | sinh | log10 | cbrt
<v> ::= x0 | x1 | x2 | (1e20*x0)
""")
CPU = Path("/proc/cpuinfo")
RECORDED = {
    "float64": "e94de0feeb3e897a",
    "float32": "06147a87ca7b423b",
}


def digest_of_results(dtype):
    results = []
    sentences = oracle.sentences(GRAMMAR, 150, depth=5)
    for rows, metric in [(21, "rmse"), (100, "mae"), (333, "log"), (2500, "relative")]:
        x = np.random.default_rng(rows).integers(1, 1000, (rows, 3)) / 256
        x[:, 2] = x[:, 2] // 0.5 + 1
        y = 1 + x[:, 0] * x[:, 0] / x[:, 2] + x[:, 1]
        with Regression(x, y, dtype=dtype, metric=metric).fitter(GRAMMAR) as fitter:
            results += [fitness for fitness, _ in fitter.score(sentences)]
            for fit in filter(None, (fitter.fit(sentence, "converge") for sentence in sentences[:20])):
                results += [fit.fitness, *fit.values]
    assert np.isfinite(results).mean() > 0.6
    return hashlib.sha256(np.array(results, "<f8").tobytes()).hexdigest()[:16]


@pytest.mark.parametrize("dtype", [pytest.param("float64", marks=pytest.mark.native), "float32"])
def test_results_are_the_recorded_ones(dtype):
    assert digest_of_results(dtype) == RECORDED[dtype]


def test_they_are_with_avx2_too(monkeypatch):
    if not CPU.exists() or " avx2 " not in CPU.read_text():
        pytest.skip("This processor has no AVX2.")
    monkeypatch.setenv("SGEC_ARCH", "haswell")
    assert digest_of_results("float64") == RECORDED["float64"]
