from contextlib import closing

import numpy as np
import pytest

import sgec
from sgec.codegen.engine import OUTCOMES, score_texts
from sgec.domains.structure import Lid, Majority, Order
from sgec.evolution.search import Search
from sgec.experiments.experiment import bundled_experiments, reproductions
from sgec.representations.tag3p import OPERATORS
from sgec.runs import prepare

POWERS = {f"x{n}": "+".join("*".join("x" * power) for power in range(1, n + 1)) for n in range(3, 10)}
ANSWERS = {
    **POWERS,
    "quartic": POWERS["x4"],
    "quintic": "x*x*x*x*x - (x+x)*x*x + x",
    "sextic": "(x*x*x - x) * (x*x*x - x)",
    "trigo": "1.0 - (1.0 + 1.0) * sin(x) * sin(x)",
    "twobox": "l0*w0*h0 - l1*w1*h1",
    "integration": "sin(x) + x*x + x",
    "differentiation": "cos(x) + x + x + pdiv(x, x)",
}


@pytest.mark.parametrize("name", ANSWERS)
def test_the_known_answer_solves_each_regression(name):
    job = prepare(name, seed=1, representation="tag3p")
    scores, _ = score_texts(job.problem, job.module.grammar, [ANSWERS[name] + more for more in ("", "+0.009", "+0.02")])
    assert scores[:, 0].tolist() == pytest.approx([0, 0, 0.02 * len(job.problem.y)])
    assert prepare(name, seed=2).problem.fingerprint() != job.problem.fingerprint()


@pytest.mark.native
@pytest.mark.parametrize("kind", [Order, Majority])
def test_order_and_majority_follow_their_definitions(kind):
    def missed(text, index):
        signs = [word[0] for word in text.split() if word[1:] == str(index)]
        return signs[:1] != ["P"] if kind is Order else not signs.count("P") >= max(1, signs.count("N"))

    module = sgec.compile("order", representation="tag3p", variables=12, domain="none")
    texts = module.sample(100, seed=1, initial_size=60)
    scores, _ = score_texts(kind(12), module.grammar, texts, cases=True)
    for text, row in zip(texts, scores.tolist(), strict=True):
        cases = [missed(text, index) for index in range(12)]
        assert row == [sum(cases), len(text.split()), *cases]

    bad = ["", "J P1", "P1 P2", "P12", "P", "P99999999999999999999", "J P1 Q", "P1 J"]
    assert {OUTCOMES[each] for each in score_texts(kind(12), module.grammar, bad)[1]} == {"malformed"}


@pytest.mark.native
def test_lid_follows_its_definition():
    def depth_of(letters):
        return 1 + max(depth_of(letters), depth_of(letters)) if next(letters) == "J" else 0

    module = sgec.compile("lid", representation="tag3p", domain="none")
    texts = module.sample(200, seed=1, initial_size=30)
    shapes = [(depth_of(iter(text)), text.count("X")) for text in texts]
    daida = [30 * (1 - abs(6 - d) / 6) + (70 * (1 - abs(9 - t) / 9) if d == 6 else 0) for d, t in shapes]
    assert score_texts(Lid(6, 9), module.grammar, texts)[0][:, 0] == pytest.approx(100 - np.array(daida))
    assert sum(depth == 6 for depth, _ in shapes) > 5


def test_impossible_shapes_and_foreign_words_are_refused():
    with pytest.raises(sgec.SettingsError, match="depth from 8 to 255, not 7"):
        sgec.run("lid", target_depth=7)
    with pytest.raises(sgec.GrammarError, match="<s> can print 'Y'"):
        sgec.run("lid", grammar="<s> ::= J<s><s> | Y")


@pytest.mark.parametrize("depth", [9, 200])
def test_tag_hill_solves_lid(depth):
    result = sgec.run("lid", target_depth=depth, representation="tag3p", preset="paper", search="hill", seed=1,
                      stop_when_solved=True)  # fmt: skip
    assert result.solved and result.phenotype.count("X") == 256


@pytest.mark.native
@pytest.mark.parametrize("representation", ["tag3p", "cfggp"])
@pytest.mark.parametrize("shape", ["full", "comb"])
def test_huge_trees_overflow_no_stack(representation, shape):
    leaves, text = 32_768, "X"
    for _ in range(15):
        text = f"J{text}{text}"
    text, depth = (text, 15) if shape == "full" else ("JX" * (leaves - 1) + "X", leaves - 1)
    job = prepare("lid", representation=representation, target_depth=depth, target_leaves=leaves, population=40, seed=1)
    with closing(Search(job.module, job.problem, job.settings).engine) as engine:
        assert engine.seed([int(letter == "X") for letter in text])
        engine.generation()
        assert engine.phenotypes("members") == [text] and engine.tally.best == 0
        rows = np.repeat(job.module.unpack(engine.genomes("members")), 4, axis=0)
    limits = {name: job.settings[name] for name in ("max_size", "max_depth", "max_steps") if name in job.settings}
    for operator in job.settings.keys() & OPERATORS.weights.keys():
        children = job.module.mutate(rows, seed=1, mutation=1, **{operator: 1}, **limits)
        children = job.module.crossover(children, rows, seed=1, **limits)
        assert np.isfinite(job.module.evaluate(children, job.problem, **limits)).all()


def test_the_bundled_experiments_are_valid_and_one_runs(tmp_path):
    assert len(reproductions("tag3p", runs=1)) == len(bundled_experiments()["tag3p"]) > 5
    [report] = sgec.reproduce("tag3p/ch08a-lid-horizontal", runs=1, workers=1, plots=False, out=tmp_path)
    solved = {(row["setup"], row["value"]): row["success"] for row in report.summary}
    assert [solved[setup, depth] for setup in ("TAG-HILL", "GP") for depth in (9, 25, 200)] == [1, 1, 1, 0, 1, 0]
