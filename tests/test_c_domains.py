"""A user's own C file: actions and sensors, a score of the text, or functions for expressions."""

import logging
import math
import pickle
import random

import numpy as np
import pytest

import sgec
from sgec.codegen.engine import OUTCOMES, score_texts
from sgec.compiler import bundled_text
from sgec.domains.c.file import read_c_file
from sgec.domains.c.outline import outline_of
from sgec.grammar.reader import read_grammar
from sgec.problems.classic import lawnmower

LAWN = read_grammar(bundled_text("lawnmower.bnf"))

# Its names are the C library's, sgec's and the evaluator's, and it is saved as Windows would.
COUNTER = """\ufeff/* void commented(State *s) {} */
#include <stdio.h>  // #include "missing.h"
#include <stdbool.h>
#include <string.h>
#if 0
#include <windows.h>
void hidden(State *s) {}
#endif
#include "parts/targets.h"
#define next 1
#define ACTION(name, change) void name(struct Flow *s) { change; }
enum { CASE_COUNT = sizeof TARGETS / sizeof *TARGETS, STEP_LIMIT = 10 };
typedef struct Flow { double value; int target; } Worker;
static const char *const note = "void quoted(Worker *s) {";

void reset(Worker *s, int number) { s->target = TARGETS[number]; (void)note; }
ACTION(free, s->value += next)
static inline __attribute__((unused)) void
remove(Worker *restrict s)
{ s->value -= 1; }
inline void index(Worker *s, float times, unsigned plus) { s->value = s->value * times + plus; }
int read(Worker *s) { return s->value < s->target; }
bool over(const Worker *s, double limit) { return s->value > limit; }
bool done(Worker const *s) { return s->value == s->target; }
double score(const Worker *s) { return s->value > s->target ? s->value - s->target : s->target - s->value; }
""".replace("\n", "\r\n")
COUNTING = read_grammar(
    "<s> ::= free() | remove() | index(-0.5, 2) | if read() and over(1): <a> | if_read(<a>, <a>)\n<a> ::= free()"
)
TARGETS = [3, -2, 0, 40]


def write(folder, text, name="domain.c"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(text.encode())
    return folder / name


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counter")
    write(folder, '#pragma once\n#include "targets.h"\nstatic const int TARGETS[] = {3, -2, 0, 40};', "parts/targets.h")
    return write(folder, COUNTER, 'a "b" * ??-\\ {{é}} %s.c')


class Over(Exception):
    pass


def mow_in_python(text):
    mown, place, heading, steps = set(), 4 + 4j, -1j, 0

    def wrapped(point):
        return complex(point.real % 8, point.imag % 8)

    def step(turn=1, jump=None):
        nonlocal place, heading, steps
        heading, steps = heading * turn, steps + 1
        if jump is not None:
            mown.add(place := wrapped(place + jump))
        if steps == 200:
            raise Over

    scope = {
        "left": lambda: step(turn=-1j),
        "mow": lambda: step(jump=heading),
        "frog": lambda dx, dy: step(jump=complex(dx, dy)),
        "mown_ahead": lambda: wrapped(place + heading) in mown,
    }
    with pytest.raises(Over):
        exec(text + "\nraise Over", scope | {"Over": Over})
    return 64 - len(mown)


def lawn_program(rng, lines, margin=""):
    parts = []
    for _ in range(lines):
        if rng.random() < 0.2 and len(margin) < 12:
            parts.append(f"{margin}if {rng.choice(['', 'not '])}mown_ahead():")
            parts.append(lawn_program(rng, 2, margin + "    "))
            parts += [f"{margin}else:", lawn_program(rng, 1, margin + "  ")] * rng.randrange(2)
        else:
            parts.append(margin + rng.choice(["left()", "mow()", f"frog({rng.randint(-9, 12)},{rng.randint(-9, 9)} )"]))
    return "\n".join(parts)


@pytest.mark.native
def test_lawnmower_agrees_with_python():
    rng = random.Random(1)
    texts = [lawn_program(rng, rng.choice([1, 5, 40, 250])) for _ in range(150)]
    texts.append(("mow()\n" * 7 + "frog(1, 0)\n") * 9)
    scores = score_texts(lawnmower(), LAWN, texts, threads=2)[0][:, 0].tolist()
    assert scores == [mow_in_python(text) for text in texts] and scores[-1] == 0


ROVER = """typedef struct { double x, sum; } Rover;
    enum { PASS_LIMIT = 3 };
    void push(Rover *r, double by) { r->x = __builtin_fmod(r->x + by, 7); r->sum += r->x; }
    void jump(Rover *r, int to) { r->x = to; r->sum += to; }
    double place(const Rover *r) { return r->x; }
    int above(const Rover *r, double level) { return 2 * (r->x > level); }
    double score(const Rover *r) { return r->sum; }"""
ROVING = """
<code> ::= <line> | <line>{::}<code>
<line> ::= push(<e>) | jump(<e> % 5) | if <e>:{:<code>:} | if <e>:{:<code>:}elif <t>:{:<code>:}else:{:<code>:}
<t>    ::= <e> <than> <e> | <e> <than> <e> <than> <e> | not <e> | <e> and <e> | <t> or <t>
<e>    ::= <v> | <v> | <v> | <v> | <e> <op> <e> | (<t>) | -<v> | abs(<e>) | min(<e>, <e>) | math.sin(<e>) | above(<e>)
<op>   ::= + | - | * | / 2 + | // 1.5 + | % 3 -
<than> ::= "<" | ">=" | == | !=
<v>    ::= place() | place() ** 2 | 0 | 2 | 0.25 | True
"""


def rove_in_python(text):
    x = total = 0

    def arrive(place):
        nonlocal x, total
        x, total = float(place), total + place

    scope = {"math": math, "place": lambda: x, "above": lambda level: 2 * (x > level)}
    scope |= {"push": lambda by: arrive(math.fmod(x + by, 7)), "jump": lambda to: arrive(int(to))}
    for _ in range(3):
        exec(text, scope)
    return total


@pytest.mark.native
def test_sensors_are_numbers_and_actions_take_expressions(tmp_path):
    problem, module = sgec.CDomain(write(tmp_path, ROVER)), sgec.compile(ROVING, domain="none", representation="dsge")
    texts = module.sample(400, seed=1)
    expected = list(map(rove_in_python, texts))
    assert score_texts(problem, module.grammar, texts)[0][:, 0].tolist() == expected and len(set(expected)) > 50
    others = ["if (place() < 1 && !(place() < 0)) push(0.5);", "jump(1 / place())", "push(0 and above(1 / 0))"]
    assert score_texts(problem, module.grammar, others)[0][:, 0].tolist() == [1.5, math.inf, 0]


@pytest.mark.native
def test_wrong_arguments_score_worst():
    texts = ["frog()", "frog(1)", "frog(1,2,3)", "left(1)", "frog(1.5,2)", "frog(07,1)", "frog(1e99,1)", "(1,2)"]
    texts += ["frog(1,2", "frog(1,", "frog()\nfrog(1,2)", "frog(1,2)(1,2)", "mown_ahead()", "1(1)" * 50]
    scores, outcomes = score_texts(lawnmower(), LAWN, texts)
    assert {OUTCOMES[outcome] for outcome in outcomes} == {"malformed"} and np.isinf(scores[:, 0]).all()


def test_lawnmower_runs_alike_on_any_threads():
    one, two = (sgec.run("lawnmower", seed=1, generations=5, threads=threads) for threads in (1, 2))
    assert one.phenotype == two.phenotype and one.fitness == mow_in_python(one.phenotype) < 40


@pytest.mark.native
@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("free()", [3, 10, 0, 10]),
        ("if_read(free, remove)", [3, -2, 0, 10]),
        ("if (read()) { free(); free(); }", [3, 0, 0, 10]),  # a pass without an action ends a case
        ("if not over(4.5):\n  index(2, 1)", [3, 7, 0, 7]),
        ("index(-0.5, 0); remove()", [-0.6875, -0.6875, 0, -0.6875]),
    ],
)
def test_cases_steps_and_numbers(counter, text, values):
    errors = np.abs(np.subtract(values, TARGETS)).tolist()
    row = score_texts(sgec.CDomain(counter), COUNTING, [text], cases=True)[0][0].tolist()
    assert (row[0], row[2:]) == (sum(errors), errors)


def test_a_problem_carries_its_files(counter, tmp_path):
    header = (counter.parent / "parts/targets.h").read_text()
    files = write(tmp_path, header, "parts/targets.h"), write(tmp_path, COUNTER)
    sent = pickle.dumps(sgec.CDomain(files[1], steps=2, maximise=True))
    assert sgec.CDomain(files[1]).fingerprint() == sgec.CDomain(counter).fingerprint()
    write(tmp_path, header.replace("40", "41"), "parts/targets.h")
    assert sgec.CDomain(files[1]).fingerprint() != sgec.CDomain(counter).fingerprint()
    for file in files:
        file.unlink()
    assert score_texts(pickle.loads(sent), COUNTING, ["free()"])[0][0, 0] == -(1 + 4 + 0 + 38)


def test_an_endless_budget_obeys_the_time_limit(counter):
    problem = sgec.CDomain(counter, steps=2**60)
    grammar = "<s> ::= if not read(): remove() | if not over(1<d>e300): free()\n<d> ::= GE_RANGE:30"
    module = sgec.compile(grammar, domain="none")
    # The first program is always finished, so it is one that ends.
    result = sgec.evolve(module, problem, max_time=0.05, seed=1, seeds=["if not read(): remove()"])
    assert result.stopped == "time" and result.fitness == 43


def test_global_state_is_not_shared_between_threads(tmp_path, caplog):
    code = "volatile int n; void reset(void) { n = 0; } void up(void) { n++; } void down(void) { n--; }\n"
    caplog.set_level(logging.INFO, "sgec")
    problem = sgec.CDomain(write(tmp_path, code + "double score(void) { return n; }"), steps=20_000)
    scores = score_texts(problem, read_grammar("<s> ::= up() | down()"), ["up()", "down()"] * 100, threads=4)[0]
    assert scores[:, 0].tolist() == [20_000, -20_000] * 100 and "keeps state between calls (n)" in caplog.text


@pytest.mark.parametrize(
    ("code", "shared"),
    [
        ("static const int a[] = {1}, b = 2; const char *const c[] = {0}; int f(int), g(void);", []),
        ("typedef struct { int x; } S, *P; struct T { int y; }; enum { A, B }; extern int e;", []),
        ("int a, *b, c[2] = {1, 2}; const char *d; char *const e = 0;", ["a", "b", "c", "d", "e"]),
        ("struct { int x; } a; enum E { A } b; struct T c, d; unsigned e; void (*f)(int);", list("abcdef")),
        ("int f(void) { static const int a = 1; if (a) { static int b[2]; } return rand(); }", ["b", "rand()"]),
        ("typedef int *P; const P a = (int[]){1}; _Thread_local int b __attribute__((used));", ["a", "b"]),
        ("int f(int x) { static const typeof(x) a = 1; switch (x) { case 1 ... 3: return ({ a; }); } }", []),
        ("int größe; const int \\u00e9 = 1; int (*const g)(void) = 0; Unknown u;", ["größe", "Unknown u"]),
    ],
)
def test_shared_state_is_found(code, shared):
    assert outline_of(code).shared == shared


def test_types_are_followed_into_the_libraries(tmp_path):
    code = """#include <math.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <time.h>
        typedef enum { LOW, HIGH } Level;
        uint8_t f(double_t real, int_fast16_t whole, Level level, FILE *file, struct tm when) { return 0; }"""
    outline = read_c_file(write(tmp_path, code)).outline
    kinds = [
        (kind.is_number, kind.is_real) for kind in (outline.functions["f"].result, *outline.functions["f"].parameters)
    ]
    assert kinds == [(True, False), (True, True), (True, False), (True, False), (False, False), (False, False)]
    assert not outline.shared


def test_any_text_has_an_outline():
    rng, pieces = random.Random(0), [*"(){}[];,*=\"'", "int", "f", "struct", "static", "typedef", "const", "é"]
    for _ in range(3000):
        outline = outline_of(text := " ".join(rng.choices(pieces, k=rng.randrange(14))))
        assert {*outline.functions, *outline.variables} <= {"f", "é"}, text


@pytest.mark.native
def test_score_of_the_text_with_objectives(tmp_path):
    code = """#include <stddef.h>
        #define OBJECTIVE_COUNT 2
        #define FITNESS_GOAL (-3)
        static int score(char letter) { return letter == 'a'; }
        double fitness(char *text, size_t length, double values[]) {
            for (; *text; text++) values[0] -= score(*text), *text = '?';
            values[1] = length;
            return values[0];
        }"""
    problem, module = sgec.CDomain(write(tmp_path, code)), sgec.compile("<s> ::= <c> | <c><c><c>\n<c> ::= a | é")
    assert score_texts(problem, module.grammar, ["aéa", ""])[0].tolist() == [[-2, 4, -2, 4], [0, 0, 0, 0]]
    result = sgec.evolve(module, problem, search="nsga2", seed=1, generations=3, population=40)
    assert result.solved and {(each.phenotype, each.objectives) for each in result.front} == {
        ("a", (-1, 1)),
        ("aaa", (-3, 3)),
    }


def test_functions_for_expressions(tmp_path):
    code = """#include <math.h>
        #define a 3
        typedef double Node;
        static Node power(Node x) { static double kept; kept = x; return pow(kept, a); }
        double y1(double x, float y) { return x > y ? x - y : 0; }"""
    x = np.random.default_rng(0).integers(-9, 9, (50, 2)) / 4
    y = x[:, 0] ** 3 + np.maximum(x[:, 1] - x[:, 0], 0)
    grammar = "<e> ::= <e>+<e> | power(<v>) | y1(<v>, <v>)\n<v> ::= x[0] | x[1]"
    result = sgec.run(grammar, data=(x, y), domain=write(tmp_path, code), seed=1)
    scope = {"x": x.T, "power": lambda v: v**3, "y1": lambda v, w: np.maximum(v - w, 0)}
    assert result.solved and np.allclose(eval(result.phenotype, scope), y)


STATE = "typedef struct { int n; } State;\nvoid up(State *s) { s->n++; }\n"
SCORE = "double score(const State *s) { return s->n; }\n"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("#include <math.h>\n" + STATE + "void f(State *s) { s->m++; }\n" + SCORE, r"domain\.c:4:\d+: error"),
        (STATE + "void f(State *s) { up(); }\n" + SCORE, r"domain\.c:3:\d+: error: too few arguments"),
        (STATE + "double score(const State *s) { }\n", r"domain\.c:3:\d+: error"),
        (STATE + "void f(State *s) { down(s); }\n" + SCORE, r"domain\.c:3:\d+: error: .*down"),
        ('\n#include "gone.h"\n', r"domain\.c:2:\d+: .*gone\.h"),
        (STATE + SCORE + "void f(State *s) {\n", r"domain\.c, at its end: error"),
        (STATE, "there is no function `double score"),
        ("", "there is no function `double score"),
        (STATE + "void score(State *s) {}", "score must return a number"),
        (STATE + "double score(State s) { return s.n; }", r"write `double score\(const State \*"),
        (STATE + SCORE + "#define CASE_COUNT 2", r"void reset\(State \*, int case_number\)"),
        (STATE + SCORE + "enum { FITNESS_GOAL };", "plain number"),
        ("double score(const char *t, double *v) { return 0; }", "CASE_COUNT and OBJECTIVE_COUNT"),
    ],
)
def test_a_faulty_file_is_explained(tmp_path, code, message):
    with pytest.raises(sgec.SgecError, match=message) as caught:
        sgec.CDomain(write(tmp_path, code))
    assert "sgec_own" not in str(caught.value)


@pytest.mark.parametrize(
    ("grammar", "message"),
    [
        ("<s> ::= mow() | <t>\n<t> ::= lef<u>()\n<u> ::= t | f", "<t> can print 'leff'.* Did you mean 'left'"),
        (bundled_text("lawnmower.bnf").replace("<n>, <n>", "<n>"), r"<n>|<line>.*action frog\(number, number\)"),
    ],
)
def test_a_grammar_that_does_not_fit_is_refused(grammar, message):
    with pytest.raises(sgec.GrammarError, match=message):
        lawnmower().open(read_grammar(grammar), 1, False)


def test_the_ant_takes_names_built_from_several_productions():
    grammar = read_grammar("<s> ::= ant.turn_<side>() | ant.mo<rest>\n<side> ::= left | right\n<rest> ::= ve()")
    assert score_texts(sgec.Ant(), grammar, ["ant.move()", "ant.turn_left()"])[0][:, 0].tolist() == [86, 89]


def test_the_defaults_mow_the_lawn():
    assert sum(sgec.run("lawnmower", seed=seed, threads=1).solved for seed in range(5)) >= 4
