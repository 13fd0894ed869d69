"""Program synthesis from examples: reading them, their errors, grammars, helpers, frames and the printed answer."""

import json
import logging
import math
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from program_oracle import EVERYTHING

import sgec
from sgec.codegen.engine import score_texts
from sgec.domains.programs.evaluator import FAILURE
from sgec.errors import DataError, GrammarError
from sgec.grammar.reader import read_grammar
from sgec.problems.synthesis import from_examples
from sgec.synthesis.constants import find_hints
from sgec.synthesis.reading import read_examples

PAIRS = [((a, b), max(a, b) - min(a, b)) for a, b in product(range(-3, 4), range(1, 5))]


def saved(folder, name, text, encoding="utf-8"):
    (folder / name).write_text(text, encoding=encoding, newline="")
    return folder / name


def function_in(program):
    namespace = {}
    exec(program, namespace)
    return namespace["program"]


def errors_of(examples, texts, **options):
    problem = from_examples(examples)
    suite = problem.suite(read_grammar("<a> ::= input1", "a.bnf"))
    return score_texts(suite, EVERYTHING, texts, cases=True, **options)[0]


# ---- Reading ----

FORMS = {
    "lines.jsonl": '{"output1": true, "input2": "a\\nb", "input1": [1, 2]}\n\n'
    '{"input1": [], "input2": "7", "output1": false}\n'
    '{"input1": [3], "input2": "é", "output1": false}',
    "array.json": json.dumps(
        [
            {"input1": xs, "input2": text, "output1": truth}
            for xs, text, truth in [([1, 2], "a\nb", True), ([], "7", False), ([3], "é", False)]
        ],
        indent=1,
    ),
    "psb.csv": "input1,input2,output1\n[1 2],a\\nb,true\n[],7,false\n[3],é,false\n",
    "excel.csv": '\ufeffinput1;input2;output1\r\n[1, 2];"a\nb";TRUE\r\n[];7;FALSE\r\n[3];é;FALSE\r\n',
    "Train.txt": "inval = [[[1, 2], 'a\\nb'], [[], '7'], [[3], 'é']]\noutval = [[True], [False], [False]]",
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_of_file_gives_the_same_examples(name, tmp_path):
    examples = read_examples(saved(tmp_path, name, FORMS[name]))
    assert examples.signature == "(list[int], str) -> bool"
    assert examples.inputs == [([1, 2], "a\nb"), ([], "7"), ([3], "é")]
    assert examples.outputs == [(True,), (False,), (False,)]


def test_examples_from_python():
    assert read_examples([([1, 2], 3)]).signature == "(list[int]) -> int"
    assert read_examples([((1, 2), (3, "a"))]).signature == "(int, int) -> int, str"
    assert read_examples([(1, 2.5, [[]]), (1.5, 2, [["a"]])]).signature == "(float, float) -> list[list[str]]"
    assert read_examples([{"xs": np.arange(3), "total": np.int64(3)}]).input_names == ("xs",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '{"input1": 1, "output1": 2}\n\n{"input1": "a", "output1": 2}',
            r":3: input1 holds 'a', but it is of type int",
        ),
        ('{"input1": [1], "output1": 2}\n{"input1": [true], "output1": 2}', r":2: input1 holds \[True\]"),
        ('{"input1": [1, "a"], "output1": 2}', ":1: input1 is a list of mixed types"),
        ('{"input1": null, "output1": 2}', ":1: input1 holds None"),
        ('{"input1": 1, "output1": NaN}', ":1: output1 holds nan"),
        ('{"input1": 1, "output1": 99999999999999999999}', ":1: .* 64 bits"),
        ('{"input1": 1, "output1": 2}\n{"input1": 1}', ":2: expected the columns input1, output1"),
        ('{"input1": 1, "output1": 2}\n{"input1": 1,', ":2: this is not JSON"),
        ("input1,output1\n1,2\n2,4\nthree,6\n", ":4: input1 holds 'three'"),
        ("input1,output1\n1,2\n2\n", ":3: expected 2 cells"),
        ("1,2\n2,4\n", ":1: the first line"),
        ("output1\n1\n", "needs a column for each input"),
        ("", "has no examples"),
        ("inval = [[1]]\noutval = [[print(1)]]", "plain Python lists"),
    ],
)
def test_bad_examples_are_refused_with_their_line(text, message, tmp_path):
    with pytest.raises(DataError, match=message):
        read_examples(saved(tmp_path, "examples.txt", text))


def test_test_examples_must_be_like_the_training_ones():
    with pytest.raises(DataError, match=r"test\[0\]: output1 holds 'a'"):
        from_examples([(1, 2)], test=[(1, "a")])


def test_constants_come_from_the_examples():
    sizes = [(n, "light" if n < 250 else "heavy") for n in range(3, 600, 37)]
    hints = find_hints(read_examples(sizes))
    assert 250 in hints.integers
    assert {"light", "heavy"} <= set(hints.strings)
    names = ["ann_lee", "bo_xu", "cy_young", "di_ross"]
    hints = find_hints(read_examples([(name, f"Dear {name.replace('_', '')}!") for name in names]))
    assert {"Dear ", "!", "_"} <= set(hints.strings)


# ---- Errors ----


@pytest.mark.parametrize(
    ("right", "text", "errors"),
    [
        (5, "input1", [3]),
        (5, "'5'", [FAILURE]),
        (5, "10 ** 15", [FAILURE]),
        (2.00005, "input1", [0]),
        (2e-7, "0", [2e-7]),
        (2.0, "math.nan", [FAILURE]),
        ("kitten", "'sitting'", [3]),
        ([1, 5, 3], "[1, 2]", [1003]),
        ([1], "(1,)", [FAILURE]),
        (["ab", "c"], "['b', 'cde']", [3]),
        ((1, "a"), "input1, 'a'", [1, 0]),
        ((1, 2), "[1, 2]", [FAILURE, FAILURE]),
        (4, "output1 = input1\noutput1 += 1", [1]),
        (4, "def twice(n): return 2 * n\ndef f(n): return twice(n) + 7", [7]),
    ],
)
def test_an_error_suits_its_type(right, text, errors):
    assert errors_of([(2, right)], [text])[0, 2:].tolist() == errors


@pytest.mark.native
def test_a_case_fails_alone_and_a_sample_runs_alone():
    examples = [(n, (n, n)) for n in range(150)]
    text = "while input1 == 70: pass\nreturn 12 // (input1 - 3), input1"
    expected = [[FAILURE] * 2 if n in (3, 70) else [abs(12 // (n - 3) - n), 0] for n in range(150)]
    rows = errors_of(examples, [text] * 5, threads=2)
    assert rows[:, 2:].tolist() == [np.ravel(expected).tolist()] * 5
    row = errors_of(examples, [text], sample=[0, 1, 10, 299])[0]
    assert row[0] == expected[0][0] + expected[5][0]
    assert np.isinf(row[2 + 20])


# ---- Runs ----


def test_the_default_grammar_finds_a_list_program_for_most_seeds():
    runs = [sgec.run("positive-squares", seed=seed, threads=1) for seed in range(3)]
    right = [run for run in runs if run.test_passed == 1]
    assert len(right) >= 2
    for run in right:
        assert function_in(run.program)([3, -4, 5, 0]) == 34
        assert len(run.phenotype) < 70
    again = sgec.run("positive-squares", seed=0, threads=2)
    assert (again.program, again.individuals) == (runs[0].program, runs[0].individuals)


def test_gcd_is_right_on_every_pair_for_most_seeds():
    folder = Path(__file__).parent.parent / "docs/examples/synthesis"
    runs = [sgec.run(folder / "gcd.bnf", examples=folder / "gcd.csv", seed=seed, threads=1) for seed in range(3)]
    programs = [function_in(run.program) for run in runs]
    pairs = list(product(range(1, 61), repeat=2))
    assert sum(all(program(*pair) == math.gcd(*pair) for pair in pairs) for program in programs) >= 2


def test_the_command_prints_the_default_grammar(tmp_path):
    file = saved(tmp_path, "marks.csv", 'text,marked\na b,"<a>|<b>"\nc d,"<c>|<d>"\ne,<e>\nf g,<f>|<g>\n')
    command = [sys.executable, "-m", "sgec", "grammar", "--examples", file]
    grammar = read_grammar(subprocess.check_output(command, text=True), "printed.bnf")
    assert {("text",), ("'>|<'",)} <= set(grammar.productions)


def test_helpers_run_natively_and_are_printed_with_the_program(tmp_path, caplog):
    helpers = "import math\nSCALE = sum([0, 1])\ndef gap(a: int, b: int) -> int:\n    return abs(a - b) * SCALE\n"
    helpers += "def unused(a):\n    return {a: 1}\n"
    grammar = saved(tmp_path, "gap.bnf", "<e> ::= (<e> + <e>) | gap(<e>, <e>) | in0 | in1 | 1")
    result = sgec.run(
        grammar, examples=PAIRS, test=[((9, 2), 7), ((1, 1), 5)], helpers=saved(tmp_path, "h.py", helpers), seed=1
    )
    assert "CPython" not in caplog.text
    assert (result.solved, result.test_passed, result.test_fitness) == (True, 0.5, 5)
    assert function_in(result.program)(20, 3) == 17
    assert "unused" not in result.program


def test_the_default_grammar_takes_in_the_helpers(tmp_path, caplog):
    helpers = "LIMIT = 7\ndef weight(letter):\n    return ord(letter) * 3\ndef table(x):\n    return x[:, 0]\n"
    text = from_examples([("ab", 1)], helpers=saved(tmp_path, "h.py", helpers)).default_grammar()
    rule = text.partition("\n<int> ::=")[2].partition("::=")[0]
    assert "weight(<char>)" in rule
    assert "LIMIT" in rule
    assert "weight(<str>)" not in text
    assert "leaves out these helpers" in caplog.text


def test_a_grammar_outside_the_subset_runs_in_cpython(tmp_path, caplog):
    text = "<p> ::= <line>{::}return <e>\n<line> ::= while in0 > 2:{:pass:} | pass\n<e> ::= <e> - <e> | <v> | <pick>\n"
    text += "<v> ::= in0 | in1\n<pick> ::= {True: <v>, False: <v>}[in0 > in1]"
    with caplog.at_level(logging.WARNING):
        result = sgec.run(saved(tmp_path, "d.bnf", text), examples=PAIRS, seed=1, threads=1, population=100, steps=100)
    assert "d.bnf:5: <pick> uses '{'" in caplog.text
    assert "slower" in caplog.text
    program = function_in(result.program)
    assert result.fitness == sum(abs(program(*given) - right) for given, right in PAIRS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<e> ::= input1 | <f>\n<f> ::= divInt(<e>, 2)", "<f> uses the name 'divInt'.*--helpers"),
        ("<e> ::= x | (<e> + 1)", "uses the name 'x'.*The inputs are input1, input2"),
        ("<e> ::= (+ <e> <e>) | $", "not Python"),
    ],
)
def test_a_grammar_that_cpython_could_not_run_is_refused(text, message, tmp_path):
    with pytest.raises(GrammarError, match=message):
        from_examples(PAIRS).suite(read_grammar(text, "bad.bnf"))


def test_an_error_in_the_helpers_names_its_line(tmp_path):
    with pytest.raises(DataError, match=r"h\.py:2: ZeroDivisionError"):
        from_examples(PAIRS, helpers=saved(tmp_path, "h.py", "A = 1\nB = A / 0\n"))


# ---- PonyGE2's projects ----

FRAME = """import math
import Levenshtein

seen = [0]

def halve(n):
  return n // 2

def evolve(in0):
  global seen
  <insertCodeHere>
  return res0

def fitnessTrainingCase(i, o):
  answer = evolve(i[0])
  return [ERRORS]

def fitness():
  return [fitnessTrainingCase(i, o) for i, o in zip(inval, outval)]

quality = fitness()
"""
LOOP = r"""'loopBreak% = 0\nwhile '<test>':{:\n'<code>'\nif loopBreak% > loopBreakConst or stop.value:{:\nbreak\n:}"""
PROJECT = rf"""<predefined> ::= 'i0 = int()'
'res0 = int()'
<code>
<code> ::= <code><statement>'\n'|<statement>'\n'
<statement> ::= 'res0 += 1'|'in0 = halve(in0)'|'seen.append(in0)'|'i0 = len(seen)'|{LOOP}loopBreak% += 1\n:}}'
<test> ::= 'in0 > 0'|'i0 > 0'|'True'
"""


def project(folder, errors):
    saved(folder, "Bits-Embed.txt", FRAME.replace("ERRORS", errors))
    cases = f"inval = {[[n] for n in range(40)]}\noutval = {[[n.bit_length()] for n in range(40)]}"
    return {"grammar": saved(folder, "Bits.bnf", PROJECT), "examples": saved(folder, "Train.txt", cases)}


def test_a_ponyge2_project_runs_unedited(tmp_path, caplog):
    result = sgec.run(**project(tmp_path, "abs(answer - o[0]), 10 * (answer != o[0])"), seed=1, threads=1)
    assert "CPython" not in caplog.text
    assert result.solved
    assert function_in(result.program)(1000) == 10
    loop = "loopBreak% = 0\nwhile True:\n{}\n"
    loop += "    if loopBreak% > loopBreakConst or stop.value:\n        break\n    loopBreak% += 1"
    nested = loop.format("    in0 = 0\n" + "\n".join(f"    {line}" for line in loop.format("    break").split("\n")))
    texts = ["seen.append(1)\nres0 = len(seen)", f"{nested}\nres0 = loopBreak0"]
    rows = score_texts(result.problem, result.module.grammar, texts, cases=True)[0]
    assert rows[0, 2:].tolist() == [abs(2 - n.bit_length()) + 10 * (n.bit_length() != 2) for n in range(40)]
    assert rows[1, 2] == 1501 + 10


def test_a_frame_that_faults_the_right_answers_is_not_the_judge(tmp_path, caplog):
    result = sgec.run(**project(tmp_path, "answer == o[0]"), seed=1, threads=1)
    assert "gives the right answers an error" in caplog.text
    assert function_in(result.program)(1000) == 10
