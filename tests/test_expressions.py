"""The native evaluator and Formula against Python's own reading of the printed text."""

import json
import math
import os
import random
from pathlib import Path

import expression_oracle as oracle
import numpy as np
import pytest
from expression_oracle import MALFORMED, SCORED, native
from processes import finish, start

from sgec.codegen.engine import score_texts
from sgec.domains.table.problem import source_for
from sgec.errors import DataError, GrammarError
from sgec.grammar.reader import read_grammar
from sgec.regression.problem import Regression

UNARY = """
sin np.cos math.tan tanh exp log log1p sqrt abs sign square sinh cosh log2 log10 expm1 cbrt floor ceil arcsin arccos
arctan inverse plog rlog klog _log_ psqrt _sqrt_ psqrt2 _inv_ inv _exp_ _sig_ neg psin pcos
"""
BINARY = """
pow np.minimum maximum arctan2 pdiv protdiv div aq ppow ppow2 _pow_ add sub mul min_ max_ min max
"""
SOURCE = f"""
<e> ::= <e><op><e> | (<e> <op> <e>) | <u>(<e>) | <b>(<e>, <e>) | -<e> | +<e> | <v> | <v> | <n>
      | np.where(<t>, <e>, <e>) | (<e> if <w> else <e>) | (1.0*(<w>)) | (<t>)*<v> | if_(<t>,<e>,<e>)
<t> ::= <v> <cmp> <e> | (<t>) <logic> (<t>) | ~(<t>) | <l>(<t>, <t>)
      | not_(<t>) | np.logical_not(<t>) | <v> < <v> <= <v> | less_than_or_equal(<e>, <e>)
      | greater_than_or_equal(<e>,<e>)
<w> ::= <t> | <w> and <w> | <w> or <w> | not <w> | <e>
<l> ::= and_ | or_ | nand_ | nor_ | np.logical_and | np.logical_or | logical_xor
<logic> ::= & | "|" | ^
<cmp> ::= "<" | "<=" | ">" | ">=" | == | !=
<op> ::= + | - | * | / | + | - | * | ** | % | // | "|_div_|"
<u> ::= {" | ".join(UNARY.split())}
<b> ::= {" | ".join(BINARY.split())}
<v> ::= x[<i>] | x[:, <i>] | x.iloc[:,<i>] | x<i>
<i> ::= 0 | 1 | 2
<n> ::= <i> | <i><i>.<i> | .5 | np.pi | 1e-<i>
"""
EVERYTHING = read_grammar(SOURCE)
NAMES = {"x0": 0, "x1": 1, "x2": 2}
X = np.random.default_rng(0).uniform(-3, 3, (9, 3))
X[0] = 0, 1, -2
Y = X[:, 0] * X[:, 1]


def disagreements(problem, grammar, texts, names=None):
    """Return the texts on which the evaluator and Python differ, other than by magnifying a last digit."""
    scores, _ = native(problem, grammar, texts)
    found = []
    for text, score in zip(texts, scores[:, 0], strict=True):
        expected = oracle.rmse(oracle.values(text, problem.x, names), problem.y)
        if score != pytest.approx(expected, rel=1e-9):
            nudged = oracle.rmse(oracle.values(text, problem.x * (1 + 1e-15), names), problem.y)
            if nudged == pytest.approx(expected, rel=1e-11):
                found.append((text, score, expected))
    return found


@pytest.mark.native
def test_random_sentences_score_as_python_says():
    assert disagreements(Regression(X, Y), EVERYTHING, oracle.sentences(EVERYTHING, 3000), NAMES) == []


def test_formulas_agree_with_python():
    problem = Regression(X, Y)
    for text in oracle.sentences(EVERYTHING, 1500, seed=1) + [text for text in CORNERS if "True" not in text]:
        expected = oracle.values(text, X, NAMES)
        if expected is not None and np.isfinite(expected).all():
            found = problem.predict(text, X, EVERYTHING)
            nudged = oracle.values(text, X * (1 + 1e-15), NAMES)
            assert np.allclose(found, expected, rtol=1e-9) or not np.allclose(nudged, expected, rtol=1e-11), text


CORNERS = """
-x0**2; 2**-x0**2; -2**2; 2**3**2; (-8)**(1/3); 0**-1; 2**-1; 10.0**400; x0**-2; x1**0.5; x0**0; 1+2|_div_|3+4
1 | _div_ | 0; 7//2; -7%3; x0%-1.5; x0//0; 1/0; 1/(1/0); 1/(1/(x0-x0)); x0/(1.0/(1.0-1.0)); 1/sin(0); 07; 07.50; 00
1.; 1e3; 1e; 0.1234567890123456789012345; 123456789012345678901234567890; 1e-400; 1e400; 1.2.3; x[07]; x[3]; x[-1]
x[-4]; x[:, 1 ]; x[1.0]; (x0>0)+(x1>0); (x0>0)-(x1>0); -(x0>0); (x0>0)*2-1; True+True; ~True; ~(x0>0)
(not x0)+(not x1); 1.5&x0; 6&3; 6^3|8; x0 and x1; x0 or x1; not x0 < 1; 1 + not x0; 0 < x0 < 2; 2 > x0 > x1 != 0
(0 < x0) < 2; x0 if x1 else 1/0; 1 if 0 else 2 if 0 else 3; x0 < 1 & x1; exp(x1/-0); exp(x1/(0*-1)); sin()
sin(x0, x1); sin x0; x0 x1; (x0; x0); ; x0 +; unknown; x0 <> 1; x0 = 1; x0 if x1; np.where(x0>0, 1, 0)&1; x0--x1
x0 * * x1; sin (x0); abs(-3)/2; exp(-_exp_(x2*999)); exp(-exp(x2*999))
"""
CORNERS = [text.strip() for line in CORNERS.strip().splitlines() for text in line.split(";")]


@pytest.mark.parametrize("text", CORNERS)
@pytest.mark.native
def test_corner_of_pythons_meaning(text):
    (scores,), (outcome,) = native(Regression(X, Y), EVERYTHING, [text])
    expected = oracle.values(text, X, NAMES)
    assert outcome == (MALFORMED if expected is None else SCORED)
    assert scores[0] == pytest.approx(oracle.rmse(expected, Y), rel=1e-13)


def test_size_counts_nodes():
    scores, _ = native(Regression(X, Y), EVERYTHING, ["((x0))", "x[:, 1] + 2.5", "-sin(x0) * pdiv(x1, 2)"])
    assert scores[:, 1].tolist() == [1, 3, 7]


@pytest.mark.native
def test_no_text_crashes_it():
    rng = random.Random(0)
    pieces = [*"()[]+-*/<>=!|&~.,:e0 1\n\t\0é", "x0", "x", "sin", "pdiv", "_div_", " if ", " else ", "not ", "1e9"]
    noise = ["".join(rng.choices(pieces, k=rng.randint(0, 9))) for _ in range(20_000)]
    scores, outcomes = native(Regression(X, Y), EVERYTHING, noise)
    accepted = [text for text, outcome in zip(noise, outcomes, strict=True) if outcome == SCORED]
    assert len(accepted) > 300
    assert disagreements(Regression(X, Y), EVERYTHING, accepted, NAMES) == []

    deep = ["(" * 200 + "x0" + ")" * 200, "+".join(["x0*x1"] * 200_000) + "-199999*x0*x1"]
    too_deep = ["(" * 10**5 + "x0" + ")" * 10**5, "-" * 10**6 + "x0", "**".join(["x0"] * 10**5), "sin(" * 10**5]
    scores, outcomes = native(Regression(X, Y), EVERYTHING, deep + too_deep)
    assert outcomes.tolist() == [SCORED] * 2 + [MALFORMED] * 4
    assert scores[1, 0] < 1e-3


VECTORISED = "sin cos tan tanh exp log log1p sqrt sinh cosh log2 log10 expm1 cbrt arcsin arccos arctan"


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.native
def test_vector_functions_are_accurate(dtype):
    rng, info = np.random.default_rng(1), np.finfo(dtype)
    edges = [0, 1, 2, 3, 0.5, info.tiny, info.tiny / 8, info.max, np.pi, np.pi / 2, 1 + info.eps, 1 - info.eps]
    limits = [87.5, 89, 103, 708.5, 710, 740, 760]
    huge = 2 ** rng.uniform(info.minexp, info.maxexp - 1, 2000)
    sizes = np.concatenate([edges * 40, limits, huge, 10 ** rng.uniform(-3, 3, 6000), rng.random(2000)])
    first = np.concatenate([sizes, -sizes])
    second = np.where(rng.random(len(first)) < 0.5, rng.integers(-4, 5, len(first)), rng.uniform(-9, 9, len(first)))
    second[::7] = np.round(second[::7] / info.eps)
    x = np.column_stack([first, second, rng.random(len(first)) > 0.02]).astype(dtype)
    with np.errstate(all="ignore"), Regression(x, np.zeros(len(x)), dtype=dtype).fitter(EVERYTHING) as fitter:
        a, b = (x[:, 0] / x[:, 2]).astype(np.longdouble), x[:, 1].astype(np.longdouble)  # with infinities
        a[x[:, 1] == 4] = np.nan
        argument = "np.where(x1 == 4, sqrt(-1.0), x0 / x2)"
        cases = {f"{name}({argument})": getattr(np, name)(a) for name in VECTORISED.split()}
        cases |= {f"pow({argument}, x1)": a**b, f"arctan2({argument}, x1)": np.arctan2(a, b)}
        for text, exact in cases.items():
            expected, found = exact.astype(dtype), fitter.predictions(text, [])
            finite = np.isfinite(expected)
            assert np.array_equal(found[~finite], expected[~finite], equal_nan=True), text
            assert (abs(found - exact) / np.spacing(np.minimum(abs(expected), info.max / 2)))[finite].max() < 4, text


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.native
def test_whole_logarithms_and_roots_are_exact(dtype):
    whole = np.arange(200.0)
    x = np.column_stack([10 ** (whole % 11), 2 ** (whole - 100), -(whole**3)])
    with Regression(x, whole, dtype=dtype).fitter(EVERYTHING) as fitter:
        for text, expected in {"log10(x0)": whole % 11, "log2(x1)": whole - 100, "cbrt(x2)": -whole}.items():
            assert np.array_equal(fitter.predictions(text, []), expected), text


@pytest.mark.parametrize("rows", [1, 17, 129, 700, 5000, 20_011])
@pytest.mark.native
def test_rows_do_not_depend_on_the_batch_the_caches_or_the_threads(rows):
    x = np.random.default_rng(rows).uniform(-3, 3, (rows, 3))
    x[:, 1], x[:, 2] = x[:, 1].round(), x[:, 2].round(1)  # few values, with both zeros
    problem = Regression(x, x[:, 0] ** 2)
    texts = oracle.sentences(EVERYTHING, 400 if rows > 1000 else 4000, seed=2)
    alone = native(problem, EVERYTHING, texts, share=False)[0]
    assert np.array_equal(native(problem, EVERYTHING, texts[::-1])[0][::-1], alone)
    assert np.array_equal(score_texts(problem, EVERYTHING, texts, threads=3)[0], alone)
    cutoff = float(np.median(alone[np.isfinite(alone[:, 0]), 0]))
    cut = native(problem, EVERYTHING, texts, cutoff=cutoff)[0][:, 0]
    assert np.array_equal(cut, np.where(alone[:, 0] <= cutoff, alone[:, 0], np.inf))
    text = "x0*x1 - sin(x2)/3"
    assert problem.score(EVERYTHING, [text]) == pytest.approx([oracle.rmse(oracle.values(text, x, NAMES), problem.y)])


@pytest.mark.native
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_values_that_protected_operators_test_for_are_exact(dtype):
    x = np.column_stack([np.linspace(0, 2000, 20_000), np.zeros(20_000), np.ones(20_000)])
    exact = "np.cos(x1) == 1", "exp(x1) == 1", "log(x2) == 0", "1/sin(-x1) < 0", "1/tanh(-x1) < 0", "sin(x2) == sin(1)"
    texts = [*exact, "abs(sin(x0)) <= 1", "abs(np.cos(x0)) <= 1", "np.cos(x0) == np.cos(-x0)"]
    assert Regression(x, x[:, 2], dtype=dtype).score(EVERYTHING, texts) == [0] * len(texts)


@pytest.mark.native
def test_one_bad_row_scores_worst_wherever_it_is():
    for row in (0, 31, 32, 500, 999):
        x = np.ones((1000, 3))
        x[row, 0] = 0
        assert Regression(x, x[:, 1]).score(EVERYTHING, ["1/x0", "log(x0-0.5)", "1/(1/x0)"]) == pytest.approx(
            [math.inf, math.inf, math.sqrt(1 / 1000)]
        )


def test_max_time_ends_an_endless_loop_in_a_users_function(tmp_path):
    (tmp_path / "g.bnf").write_text("<e> ::= " + "x + <d> | " * 30 + "endless(x)\n<d> ::= 1 | 2 | 3\n")
    (tmp_path / "f.c").write_text("double endless(double a) { for (volatile int on = 1; on;); return a; }\n")
    (tmp_path / "t.csv").write_text("x,y\n1,9\n2,4\n3,7\n")
    arguments = "g.bnf", "--data", "t.csv", "--domain", "f.c", "--seed", 2, "--max-time", 1, "--json"
    out, err = finish(start("run", *arguments, cwd=tmp_path))
    assert "endless(x)" in err and json.loads(out)["stopped"] == "time"


def test_formula_refuses_what_is_not_arithmetic():
    for text in ("__import__('os')", "x0.real", "c*x0", "[x0]", "x0 +", "x[7]", "sin(x0, x1)"):
        with pytest.raises(DataError):
            Regression(X, Y).predict(text, X)


@pytest.mark.skipif("SGEC_CORPUS" not in os.environ, reason="SGEC_CORPUS is not set")
def test_the_corpus_numeric_grammars_agree_with_python():
    from sgec.expressions.vocabulary import vocabulary_of

    x = np.random.default_rng(3).uniform(-2, 2, (5, 700))
    problem, checked = Regression(x, x[:, 0]), 0
    for path in sorted(Path(os.environ["SGEC_CORPUS"], "grammars").glob("*/*")):
        try:
            grammar = read_grammar(path.read_text(encoding="utf-8"), variables=3)
            source_for(grammar)
        except GrammarError:
            continue
        vocabulary = vocabulary_of(grammar)
        if vocabulary.fits() or vocabulary.names.keys() - {"x", "X"}:
            continue
        names = dict.fromkeys(vocabulary.names, 0)
        # One build serves them all: this grammar has every spelling of every primitive.
        every = " | ".join(
            [*names, *(f"{name}({','.join('1' * p.arity)})" for name, p in vocabulary.calls.items()), "1"]
        )
        wider = read_grammar(f"<s> ::= <e> | {every}\n" + SOURCE)
        assert disagreements(problem, wider, oracle.sentences(grammar, 150, depth=6), names) == [], path.name
        checked += 1
    assert checked >= 35
