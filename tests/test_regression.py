"""Metrics, classes, the binding of names to columns, and the errors that a grammar or a table can cause."""

import itertools
import math
import re

import expression_oracle as oracle
import numpy as np
import pytest
from expression_oracle import native

import sgec
from sgec.domains.table.problem import source_for
from sgec.errors import DataError, GrammarError, SettingsError
from sgec.expressions.binding import bind
from sgec.expressions.vocabulary import vocabulary_of
from sgec.grammar.model import Ref
from sgec.grammar.reader import read_grammar
from sgec.grammar.words import words, words_in
from sgec.regression.classification import Classification
from sgec.regression.problem import Regression

GRAMMAR = read_grammar("<e> ::= <e>+<e> | (<e> > <e>) | np.where(<e>, <e>, <e>) | log(<e>) | x[0] | x[1] | 1")
X = np.random.default_rng(0).uniform(-2, 2, (333, 2))
A, B = X.T
Y = A + B**2


@pytest.mark.native
@pytest.mark.parametrize("metric", ["rmse", "mse", "mae", "rrse", "sae"])
def test_metrics(metric):
    errors = A - Y
    expected = {
        "rmse": math.sqrt(np.mean(errors**2)),
        "mse": np.mean(errors**2),
        "mae": np.mean(abs(errors)),
        "sae": np.sum(abs(errors)),
        "rrse": math.sqrt(np.sum(errors**2) / np.sum((Y - Y.mean()) ** 2)),
    }[metric]
    problem = Regression(X, Y, metric=metric)
    scores, _ = native(problem, GRAMMAR, ["x[0]", "log(x[0])", "x[0]+x[1]*x[1]"], cases=True)
    assert scores[:, 0] == pytest.approx([expected, math.inf, 0])
    assert np.array_equal(scores[0, 2:], abs(errors)) and np.isinf(scores[1, 2:]).all()
    for cutoff, score in ((expected * 1.0001, expected), (expected * 0.9999, math.inf)):
        assert native(problem, GRAMMAR, ["x[0]"], cutoff=cutoff)[0][0, 0] == pytest.approx(score)


@pytest.mark.native
def test_a_program_scores_0_when_every_case_is_a_hit():
    problem = Regression(X, A, metric="sae", hit=0.01)
    texts = ["x[0]+0.009", "x[0]+0.009+(x[1]>1.9)"]
    assert problem.score(GRAMMAR, texts) == pytest.approx([0, 0.009 * 333 + (B > 1.9).sum()])
    assert native(problem, GRAMMAR, texts, cutoff=1e-9)[0][:, 0].tolist() == [0, math.inf]


@pytest.mark.native
@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (1, 2), (2, 4), ("no", "yes")])
def test_conditions_signs_and_trees_predict_two_classes(labels):
    from sklearn.metrics import f1_score

    y, guess = np.where(Y > 1, labels[1], labels[0]), np.where(A > 0.25, labels[1], labels[0])
    low, high = (0, 1) if labels[0] == "no" else labels
    texts = ["x[0] > 0.25", "x[0] - 0.25", f"np.where(x[0] > 0.25, {high}, {low})"]
    for metric, expected in (("error", np.mean(guess != y)), ("f1", 1 - f1_score(y, guess, pos_label=labels[1]))):
        problem = Classification(X, y, metric=metric)
        scores, _ = native(problem, GRAMMAR, [*texts, "log(x[0])"], cases=True)
        assert scores[:, 0] == pytest.approx([expected] * 3 + [math.inf])
        assert (scores[:3, 2:] == (guess != y)).all()
    assert all((problem.predict(text, X) == guess).all() for text in texts)


@pytest.mark.native
def test_a_value_predicts_the_nearest_of_several_classes():
    from sklearn.metrics import f1_score

    y, guess = (np.select([v < -0.5, v < 1], [-1, 0], 2) for v in (Y, A))
    assert Classification(X, y).score(GRAMMAR, ["x[0]"]) == pytest.approx([np.mean(guess != y)])
    assert Classification(X, y, metric="f1").score(GRAMMAR, ["x[0]"]) == pytest.approx(
        [1 - f1_score(y, guess, average="macro")]
    )
    named = Classification(X, np.searchsorted([-1, 0, 2], y), labels=["a", "b", "c"])
    assert named.predict("x[0]", [[-5, 0], [1.2, 0], [7, 0]]).tolist() == ["a", "b", "c"]


def test_float32_is_close_to_float64():
    texts = ["x[0]+log(x[1]*x[1]+1)", "1e30*1e30*x[0]"]
    assert Regression(X, Y, dtype=np.float32).score(GRAMMAR, texts) == pytest.approx(
        [Regression(X, Y).score(GRAMMAR, texts)[0], math.inf], rel=1e-6
    )


@pytest.mark.parametrize(
    ("written", "names", "columns"),
    [
        ("x y z", "a b d", [0, 1, 2]),
        ("x y", "y x", [1, 0]),
        ("x1 x2", "a b d", [1, 2]),
        ("x1 x3", "a b d", [0, 2]),
        ("x1 x2", "x1 x2 x3", [0, 1]),
        ("x0 x1", "x1 x2 x3", [0, 1]),
        ("X1 X2", "x0 x1 x2", [0, 1]),
        ("X0 X2", "a b d", [0, 2]),
        ("fly_ash age", "age fly-ash", [1, 0]),
    ],
)
def test_names_stand_for_columns(written, names, columns):
    assert bind(written.split(), names.split()) == dict(zip(written.split(), columns, strict=True))


def test_only_the_grammars_primitives_are_compiled():
    grammar = read_grammar("<e> ::= <e><s><s><e> | <p><n>(<e>) | x\n<s> ::= *\n<p> ::= p | np.\n<n> ::= log | sqrt")
    names = {primitive.name for primitive in vocabulary_of(grammar).primitives}
    assert names - {"add", "sub", "mul", "div", "neg", "pos"} == {"pow", "plog", "psqrt", "log", "sqrt"}
    assert "v_sin" not in source_for(grammar).code


def test_words_are_those_of_the_sentences():
    rng, pieces = np.random.default_rng(0), ["a", "b", "1", "e", ".5", "(", "[", "]", " ", "*", "<", "=", "-"]

    def language(grammar, name):
        options = (
            [language(grammar, s.name) if isinstance(s, Ref) else [s] for s in p]
            for p in grammar.by_name[name].productions
        )
        return {"".join(parts) for option in options for parts in itertools.product(*option)}

    for _ in range(200):
        rules = []
        for rule in range(3):
            symbols = [f'"{piece}"' for piece in pieces] + [f"<r{below}>" for below in range(rule + 1, 3)] * 4
            rules.append(f"<r{rule}> ::= " + " | ".join("".join(rng.choice(symbols, rng.integers(1, 4))) for _ in "ab"))
        grammar = read_grammar("\n".join(rules))
        expected = {word for text in language(grammar, "r0") for word in words_in(text)}
        assert sorted(word.text for word in words(grammar)) == sorted(expected), rules


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<e> ::= <f>(<e>) | x\n<f> ::= sin | coss", "2:1: <f> uses the unknown function 'coss'. Did you mean 'cos'?"),
        ("<e> ::= <e>+<e> | x[<i>]\n<i> ::= 0 | 2", "<e> uses x[2]. The table has 2 inputs, numbered from 0."),
        (
            "<e> ::= <e>+<e> | heigth",
            "unknown word 'heigth'. Did you mean 'height'? The table has 2 inputs: height, age.",
        ),
        ("<e> ::= (+ <e> <e>) | age*2", "<e> gives text such as '(+ age*2 age*2)', which is not a Python expression."),
        ("<e> ::= pdiv(<e>) | x", "but pdiv takes 2 arguments"),
        ("<e> ::= c + fit(x, x)", "but fit takes 1 argument"),
        ("<e> ::= y = x", "unknown word '='"),
        ("<e> ::= a<e> | b<e> | (", "<e> "),
    ],
)
def test_a_grammar_that_does_not_fit_is_refused_by_rule_and_word(text, message):
    with pytest.raises(GrammarError, match=re.escape(message)) as caught:
        Regression(X, Y, names=["height", "age"]).source(read_grammar(text))
    assert "--fitness" in str(caught.value) or "x[2]" in message


def test_the_domain_is_told_from_the_grammar_alone():
    assert source_for(read_grammar("<e> ::= <e>*<e> | age | <d><d>\n<d> ::= 0 | 7"))
    for text in ("<s> ::= hello | world", "<s> ::= <d><d>\n<d> ::= 0 | 1", "<s> ::= left() <s> | move()"):
        with pytest.raises(GrammarError):
            source_for(read_grammar(text))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Regression([[1, 2], [3, np.nan]], [1, 2]), "x[1, 1] is nan"),
        (lambda: Regression(X, Y[1:]), "x has 333 rows, but y has 332"),
        (lambda: Regression(X, X), "one value a row"),
        (lambda: Regression([["a"]], [1]), "real numbers"),
        (lambda: Regression(X[:0], Y[:0]), "not empty"),
        (lambda: Regression(X, Y, names=["a"]), "1 names for 2 columns"),
        (lambda: Regression(X, Y, test=(A, Y)), "x has 1 columns, and the training data 2"),
        (lambda: Regression(X, Y).predict("x0", np.column_stack([Y, X])), "x has 3 columns"),
        (lambda: Regression(np.ma.masked_less(X, 0), Y), "is masked"),
        (lambda: Classification(X, np.ma.masked_equal((A > 0) * 1, 0)), "is masked"),
        (lambda: Regression(X, Y * 1e-200), "Change its unit"),
        (lambda: Regression(X, Y * 1e200), "Change its unit"),
        (lambda: Regression(X, Y, metric="rmsd"), "Did you mean 'rmse'?"),
        (lambda: Regression(X, 0 * Y, metric="rrse"), "constant"),
        (lambda: Regression(X * 1e300, Y, dtype="float32"), "too large for float32"),
        (lambda: Classification(X, 0 * Y), "y has 1"),
        (lambda: Classification(X, A > 0, test=(X, np.full(333, 2))), "has the class 2"),
    ],
)
def test_bad_data_are_refused(make, message):
    with pytest.raises((DataError, SettingsError), match=re.escape(message)):
        make()


def test_frames_are_matched_by_name():
    import pandas as pd

    frame = pd.DataFrame({"a": A, "b": B, "t": Y})
    problem = Regression(frame[["a", "b"]], frame.t, test=(frame[["t", "b", "a"]], frame.t))
    assert np.array_equal(problem.test[0], X)
    assert np.array_equal(problem.predict("a - ln(b*b)", frame[["b", "a"]]), A - np.log(B * B))
    with pytest.raises(DataError, match="one column named 'b'"):
        problem.predict("a", frame[["a", "t"]])


def test_names_taken_by_position_are_announced(caplog):
    Regression(X, Y, names=["x1", "x2"]).source(read_grammar("<e> ::= <e>*<e> | x0 | x1"))
    assert "x0 is 'x1', x1 is 'x2'" in caplog.text


def test_a_caret_on_numbers_is_refused():
    with pytest.raises(GrammarError, match=r"<e> uses \^ on numbers.*write \*\*"):
        Regression(X, Y).source(read_grammar("<e> ::= <e>^2 | <e>+<e> | x"))


def test_the_fingerprint_follows_the_data():
    problems = (
        Regression(X, Y),
        Regression(np.asfortranarray(X), Y),
        Regression(X, Y + 1),
        Regression(X, Y, metric="mae"),
    )
    first, same, *others = (problem.fingerprint() for problem in problems)
    assert first == same and first not in others


def test_the_fit_is_drawn():
    from matplotlib.figure import Figure

    curve, cloud, matrix = Figure().subplots(3)
    assert Regression(A, Y, test=(A + 5, Y)).draw(curve, read_grammar("<e> ::= x"), "2*x")
    assert np.array_equal(curve.lines[0].get_ydata(), 2 * np.sort(np.concatenate([A, A + 5])))
    assert Regression(X, Y).draw(cloud, GRAMMAR, "x[1]")
    assert np.array_equal(cloud.collections[0].get_offsets(), np.column_stack([Y, B]))
    assert Classification(X, A > 0).draw(matrix, GRAMMAR, "x[0]")
    assert matrix.images[0].get_array().tolist() == [[(A <= 0).sum(), 0], [0, (A > 0).sum()]]


def test_a_users_function_is_called_and_predicts_too():
    code = "double user_hinge(double a, double b) { return a > b ? a - b : 0; }"
    problem = Regression(X, np.maximum(A - 0.5, 0), functions=([("hinge.c", code)], [("hinge", 2)]))
    grammar = read_grammar("<e> ::= hinge(<e>, <e>) | x | 0.5")
    assert problem.score(grammar, ["hinge(x, 0.5)", "hinge(1, 0.5)"]) == pytest.approx([0, oracle.rmse(0.5, problem.y)])
    assert np.array_equal(problem.predict("hinge(x, 0.5)", X, grammar), problem.y)


def test_no_time_is_kept_for_the_choice_where_there_are_no_constants_to_fit():
    problem = sgec.Regression([[1.0], [2.0], [3.0]], [1.0, 4.0, 9.0], names=["x"])
    assert problem.conclusion_seconds(sgec.compile("<e> ::= x | <e>*<e>").grammar, 1.0) == 0
    assert problem.conclusion_seconds(sgec.compile("<e> ::= c*x | <e>*<e>").grammar, 1.0) > 0
