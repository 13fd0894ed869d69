"""Exported formulas against the formula itself, over every primitive."""

import json
import pickle
import random
import re

import numpy as np
import pytest
import sympy
from export_runners import run_c, run_python, run_sympy
from sympy.parsing.latex import parse_latex

import sgec
from sgec.errors import DataError, SettingsError
from sgec.export import to_c, to_function, to_latex, to_program, to_python, to_sympy
from sgec.export.source import c_source, python_source
from sgec.expressions.formula import Formula
from sgec.expressions.primitives import FUNCTIONS, OPERATORS

NAMES = ["a", "b", "d"]
_rng = np.random.default_rng(0)
ROWS = np.concatenate([_rng.uniform(-3, 3, (60, 3)), _rng.choice([-2.0, -1, 0, 0, 0.5, 1, 3], (90, 3))])
HOSTILE = _rng.choice([0.0, -0.0, 1, -1, 0.1, 800, -800, 1e300, np.inf, -np.inf, np.nan], (300, 3))


def written(primitive, arguments):
    """The primitive as a call where it has a name, and as an operator where it has a symbol."""
    for spelling in primitive.spellings:
        if spelling == "if":
            yield "({1}) if ({0}) else ({2})".format(*arguments)
        elif spelling.isidentifier() and spelling not in ("and", "or", "not", "_div_"):
            yield f"{spelling}({', '.join(arguments[: primitive.arity])})"
        elif primitive.arity == 1:
            yield f"{spelling} ({arguments[0]})"
        else:
            yield f"({arguments[0]}) {'|_div_|' if spelling == '_div_' else spelling} ({arguments[1]})"


def value_of(text, rows):
    return Formula(text, {"a": 0, "b": 1, "d": 2})(rows).astype(float)


def usable(texts):
    """Leave out what numpy refuses, such as ~ of a float: no run returns that."""
    return [text for text in texts if np.isfinite(value_of(text, ROWS)).any()]


def every_primitive(*argument_lists):
    rows = (*OPERATORS, *FUNCTIONS)
    return usable(text for row in rows for arguments in argument_lists for text in written(row, arguments))


def random_formula(rng, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice([*NAMES, *NAMES, "2", "0", "0.5", "True"])
    arguments = [random_formula(rng, depth - 1) for _ in range(3)]
    exact = [row for row in (*OPERATORS, *FUNCTIONS) if not row.long or row.name in ("mod", "floordiv")]
    return rng.choice(list(written(rng.choice(exact), arguments)))


REALS, TRUTHS, WHOLES = NAMES, ["a > 0", "b < 1", "d == 0"], ["3*(a > 0) - 1", "2*(b < 1)", "1"]
SYNTAX = [
    "a - (b - d) - -a", "a/(b*d) / -2", "-a**2 + (-a)**2 + 2**-a", "- -a", "a < b <= d", "(a < b) == (b < d)",
    "a and b or d", "(not a) + (not b)", "(a > 0) + (b > 0) + a", "True + True + a", "x[:, 0]*X[-1]", "7", "1 < 2",
    "pi*a + np.e", "a if 1 else 1/0", "pdiv(1, 0) + pdiv(a, 0)", "7//2*a + -7 % 3", "1/3 + sqrt(2)*a", "1e-7*a + 1e22",
    "sqrt((-0.5*(2 - a))**2) + abs(1.5*(b - 2) - 3*(a - d))", "(a - 2)/4*(b + 1)/(0.5*(d + 7))",
]  # fmt: skip
_random = random.Random(1)
CASES = {
    "reals": every_primitive(REALS),
    "truths": every_primitive(TRUTHS, WHOLES, ["a", "b > 0", "2"], ["3", "2", "1"]),
    "syntax": SYNTAX,
    "random": usable(random_formula(_random, 3) for _ in range(300)),
}


@pytest.mark.parametrize("texts", CASES.values(), ids=CASES)
def test_python_and_c(texts, tmp_path):
    rows = np.concatenate([ROWS, HOSTILE]) if texts is CASES["reals"] else ROWS
    sources = {f"f{at}": to_c(text, NAMES, name=f"f{at}") for at, text in enumerate(texts)}
    for text, in_c in zip(texts, run_c(sources, rows, tmp_path), strict=True):
        expected = value_of(text, rows)
        np.testing.assert_allclose(run_python(to_python(text, NAMES), rows) * 1.0, expected, 1e-14, err_msg=text)
        np.testing.assert_allclose(in_c, expected, 1e-12, err_msg=text)
        program = to_function(text, NAMES)
        np.testing.assert_allclose(
            [program(*row) * 1.0 for row in rows[::15].tolist()], expected[::15], 1e-12, 0, True, text
        )


def test_every_primitive_is_among_the_cases():
    texts = {*CASES["reals"], *CASES["truths"]}
    assert all({*written(row, REALS), *written(row, TRUTHS)} & texts for row in (*OPERATORS, *FUNCTIONS))


def test_sympy():
    logic = [text for row in OPERATORS for text in usable(written(row, TRUTHS))]
    for text in [*CASES["reals"], *logic, *SYNTAX]:
        expected = value_of(text, ROWS)
        rows = ROWS[np.isfinite(expected)]
        found = run_sympy(to_sympy(text, NAMES), NAMES, rows)
        np.testing.assert_allclose(found, value_of(text, rows), 1e-9, 1e-12, err_msg=text)
        assert to_latex(text, NAMES).count("{") == to_latex(text, NAMES).count("}")


def test_sympy_keeps_the_form_and_every_digit():
    a = sympy.Symbol("a", real=True)
    assert to_sympy("1/3 + sqrt(2)*a*pi", NAMES) == sympy.Rational(1, 3) + sympy.sqrt(2) * a * sympy.pi
    assert str(to_sympy("0.3*(a - 2000)", NAMES)) == "0.3*(a - 2000)"
    assert float(to_sympy("0.12345678901234566*a", NAMES).args[0]) == 0.12345678901234566
    with pytest.raises(DataError, match="SymPy has no bitwise_and"):
        to_sympy("(2*(a > 0)) & 3", NAMES)


@pytest.mark.parametrize(
    "text", ["1.5*a - b/(1 + d**2)", "2.5*sqrt(abs(a)) + sigmoid(0.5*b)", "aq(a, b) - 3.25*exp(d - 7.5)"]
)
def test_latex_reads_back(text):
    read = parse_latex(to_latex(text, NAMES), backend="lark").subs("e", sympy.E)
    np.testing.assert_allclose(run_sympy(read, NAMES, ROWS), value_of(text, ROWS), 1e-9, 1e-12)


def test_latex_names_and_digits():
    found = to_latex("1.23456*fly_ash*x2/7.1", ["fly ash %", "y", "x2"], digits=3)
    assert found.startswith("0.174\\,") and r"\mathrm{fly\_ash}" in found and "x_{2}" in found


def test_names_stay_text(tmp_path):
    names = ["*/ #error ??/\\", 'a\nraise SystemExit("""', "é {{ 1/0 }}"]
    text = "x[0] + x[1]*x[2]"
    np.testing.assert_allclose(run_python(to_python(text, names), ROWS), value_of(text, ROWS))
    np.testing.assert_allclose(run_c({"model": to_c(text, names)}, ROWS, tmp_path)[0], value_of(text, ROWS))
    assert not set(to_latex(text, names)) & set('#*?\n"')


def test_long_and_deep_formulas(tmp_path):
    texts = {"long": " + ".join(f"{n}*a" for n in range(900)), "deep": "pdiv(b, " * 150 + "a" + ")" * 150}
    sources = {f"f_{name}": to_c(text, NAMES, name=f"f_{name}") for name, text in texts.items()}
    for text, in_c in zip(texts.values(), run_c(sources, ROWS, tmp_path), strict=True):
        np.testing.assert_allclose(run_python(to_python(text, NAMES), ROWS), value_of(text, ROWS))
        np.testing.assert_allclose(in_c, value_of(text, ROWS))


def test_a_users_function_is_called_by_its_name(tmp_path):
    formula = Formula("twice(a > 0) + b", {"a": 0, "b": 1}, {"twice": lambda a: 2.0 * a})
    source = to_c(formula, NAMES) + "double twice(double a) { return 2 * a; }\n"
    np.testing.assert_allclose(run_c({"model": source}, ROWS, tmp_path)[0], formula(ROWS))
    assert "twice(" in to_python(formula, NAMES) and "twice(" in str(to_sympy(formula, NAMES))


def test_the_result_of_a_run():
    result = sgec.run("pagie-diagonal", generations=5, seed=1)
    errors = run_python(to_python(result), result.problem.x) - result.problem.y
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(result.fitness)


def test_mistakes():
    for export in (to_c, to_python):
        with pytest.raises(SettingsError, match="cannot be the name"):
            export("a", NAMES, name="f(); g")
    with pytest.raises(SettingsError, match="column names"):
        to_c("a + b")
    with pytest.raises(DataError, match="'height'"):
        to_c("a + height", NAMES)
    with pytest.raises(DataError, match="column 3"):
        to_c("x[3]", NAMES)
    with pytest.raises(ValueError, match="rows of 3 columns"):
        run_python(to_python("a", NAMES), ROWS[:, :2])


def run_program(source):
    names = {}
    exec(source, names)
    return names["program"]


@pytest.mark.parametrize("red", ["red", 'a "b" */ \\ ??/ {{ é }} $%_\n'])
def test_categories(red, tmp_path):
    names, categories = ["colour", "size"], {"blue": 0, red: 1}
    text = f'2.5*(colour == {red!r})*size + 1.0*(colour != "blue") + 4*(colour == "mauve")'
    formula = Formula(text, {"colour": 0, "size": 1}, categories=categories)
    rows, coded, expected = [[red, 2], ["blue", 3], ["new", 4]], [[1, 2], [0, 3], [-1, 4]], [6, 0, 1]
    assert formula(coded).tolist() == expected
    assert run_python(to_python(formula, names), rows).tolist() == expected
    assert run_c({"model": to_c(formula, names)}, coded, tmp_path)[0].tolist() == expected
    assert [to_function(formula, names)(*row) for row in rows] == expected
    symbolic = to_sympy(formula, names)
    function = sympy.lambdify(sorted(symbolic.free_symbols, key=str), symbolic, "math")
    assert [function(*row) for row in rows] == expected
    latex = to_latex(formula, names)
    assert r"\left[\mathrm{colour} = \text{" in latex and not re.search(r"(?<!\\)[$%_\n]", latex)
    with pytest.raises(DataError, match="as a number"):
        to_python('colour + (colour == "red")', names)


def test_several_formulas(tmp_path):
    formulas = [Formula(text, {"a": 0, "b": 1}) for text in ("a + b", "log(a)", "0.5")]
    expected = np.column_stack([formula(ROWS) for formula in formulas])
    np.testing.assert_allclose(run_python(python_source(formulas, NAMES), ROWS), expected)
    second = "double second(const double *x) { double y[3]; model(x, y); return y[1]; }\n"
    np.testing.assert_allclose(run_c({"second": c_source(formulas, NAMES) + second}, ROWS, tmp_path)[0], expected[:, 1])
    assert run_program(to_program(formulas, NAMES))(1, 2, 3) == (3, 0, 0.5)
    classify = run_program(to_program(formulas, NAMES, ["x", "y", "z"]))
    assert [classify(1, 2, 0), classify(9, -9, 0), classify(-1, 0, 0)] == ["x", "y", "z"]
    assert run_program(to_program(formulas[:1], NAMES, ["no", "yes"]))([1, 0], [1, 0], 0) == ["yes", "no"]


def test_a_programs_own_names_are_not_the_columns():
    program = to_function("pdiv(t0, np_ + t_)*t0", ["t0", "np", "t_"])
    assert program(2, 1, 3) == 1


def test_a_truth_tables_formula():
    formula = Formula("NAND(a ^ b, ~d) & (IF(a, 1, not b) | xor(d, 0))", {"a": 0, "b": 1, "d": 2}, is_logic=True)
    rows = [[n >> 2, n >> 1 & 1, n & 1] for n in range(8)]
    expected = [bool(not (a != b and not d) and (a or not b or d)) for a, b, d in rows]
    assert formula(rows).tolist() == run_python(to_python(formula, NAMES), rows).tolist() == expected
    assert [to_function(formula, NAMES)(*row) for row in rows] == expected


def test_original_names():
    found = to_sympy("fly_ash*lambda_", ["fly ash", "lambda"], original_names=True)
    assert {symbol.name for symbol in found.free_symbols} == {"fly ash", "lambda"}
    assert to_latex("a", NAMES, name="net mass") == r"\mathrm{net\_mass} = a"


@pytest.mark.parametrize(
    "text", ["0.0123456*a**2 - 49.51234*a + 49641.2345 + 1.23456*b", "1.23456*b + sin(0.654321*a) + (a > 2003.5)"]
)
def test_digits_never_make_another_model(text):
    rows = np.column_stack([np.linspace(1990, 2020, 150), ROWS[:, 1:]])
    formula = Formula(text, {"a": 0, "b": 1}).with_sample(rows)
    stored = Formula.from_data(json.loads(json.dumps(formula.to_data())))
    latex = to_latex(formula, NAMES, digits=3)
    assert latex == to_latex(stored, NAMES, digits=3) == to_latex(pickle.loads(pickle.dumps(formula)), NAMES, digits=3)
    assert latex == to_latex(text, NAMES, digits=3, rows=rows) and r"1.23\,b" in latex
    shown = [float(each) for each in re.findall(r"[0-9.]+", latex)]
    rounded = re.sub(r"[0-9]+\.[0-9]+", lambda old: str(min(shown, key=lambda new: abs(new - float(old[0])))), text)
    assert np.var(value_of(rounded, rows) - formula(rows)) < 1e-3 * np.var(formula(rows))
    assert abs(np.mean(value_of(rounded, rows) - formula(rows))) < 0.05 * np.std(formula(rows))


def test_a_formula_from_a_later_version_is_refused():
    with pytest.raises(DataError, match="later sgec"):
        Formula.from_data({"version": 2, "text": "a", "columns": {}})


def test_the_result_of_a_run_on_three_classes():
    classes = np.array(["p", "q", "r"])[np.digitize(ROWS[:, 0], [-1, 1])]
    result = sgec.run("<e> ::= c + c*x0 | c + c*x0 + c*x1", data=(ROWS, classes), generations=1, seed=1)
    assert len(to_sympy(result)) == to_latex(result, digits=3).count("=") == 3
    assert np.mean(run_python(to_python(result), ROWS) == classes) > 0.7
    assert [to_function(result)(a, 0, 0) for a in (-3, 3)] == ["p", "r"]
