import random

import numpy as np
import pytest
from sge_oracle import run_ant

import sgec
from sgec.codegen.engine import OUTCOMES, score_texts
from sgec.grammar.reader import read_grammar

RICH = r"""
<code> ::= <line> | <code>\n<line>
<line> ::= <simple> | if <test>: <simple> | if <test>:{:<code>:} | if <test>:{:<code>:}<else>
<else> ::= else:{:<code>:} | elif <test>:{:<code>:}<else> | else : <simple>
<test> ::= ant.sense_food() | food_ahead( ) | not <test> | (<test> and <test>) | <test> or <test> | food_ahead() == 0
<simple> ::= <op> | <op>; <simple> | pass
<op> ::= ant.turn_left() | right() | ant.move_forward() | move ()
"""
EVERY_SPELLING = read_grammar("<s> ::= left() | right() | move() | food_ahead() | if_food_ahead()")
SOLUTION = "if food_ahead():\n  move()\nelse:\n  left()\n  if food_ahead():\n    move()\n  else:\n    right()\n  right()\n  left()\n  right()\n  if food_ahead():\n    move()\n  else:\n    left()\n  move()"  # noqa: E501


def scores(texts, ant=None, **options):
    return score_texts(ant or sgec.Ant(), EVERY_SPELLING, texts, **options)


def test_the_santa_fe_trail_and_a_known_solution():
    assert sgec.Ant().food.sum() == 89
    assert scores(["left()", "move()", SOLUTION])[0][:, 0].tolist() == [89, 86, 0]


@pytest.mark.native
@pytest.mark.parametrize("grammar, count", [("ant", 2000), (RICH, 1000)])
def test_fitness_is_what_python_gets_from_the_text(grammar, count):
    module, ant = sgec.compile(grammar, representation="dsge" if grammar == RICH else "sge"), sgec.Ant(steps=200)
    assert module.domain == "ant"
    population, food = module.random(count, seed=1), ant.food.tolist()
    texts = module.map(population)
    expected = {text: len(run_ant(text, food, steps=200)) for text in set(texts)}
    assert module.evaluate(population, ant).tolist() == [expected[text] for text in texts]
    assert len(set(expected.values())) > 10


@pytest.mark.native
@pytest.mark.parametrize("shape, steps", [((1, 1), 5), ((1, 7), 20), ((5, 2), 1), ((9, 13), 5000), ((40, 31), 9000)])
def test_any_trail_and_budget(shape, steps):
    rng = np.random.default_rng(steps)
    trail = sgec.Trail(rng.random(shape) < 0.5, tuple(int(rng.integers(size)) for size in shape))
    texts = sgec.compile("ant").sample(27, seed=steps)
    rows = scores(texts, sgec.Ant(trail, steps), cases=True)[0]
    for text, row in zip(texts, rows, strict=True):
        left = run_ant(text, trail.food.tolist(), trail.start, steps)
        assert row[0] == len(left)
        assert row[2:].tolist() == [tuple(pellet) in left for pellet in np.argwhere(trail.food).tolist()]


def test_an_endless_budget_ends_when_the_ant_goes_in_circles():
    texts = sgec.compile("ant").sample(20, seed=1)
    assert (scores(texts, sgec.Ant(steps=10**15))[0] == scores(texts, sgec.Ant(steps=10**6))[0]).all()


@pytest.mark.native
@pytest.mark.parametrize(
    "text",
    [
        "if(food_ahead()==1) { move(); } else { right(); left(); right(); }\nmove();",
        "if (!food_ahead())\n{\n right(); left(); right();\n}\nelse move(); move();",
        "progn(if_food_ahead(move, prog3(right, left(), right)), move)",
        "if food_ahead():\n\tmove()\n\n  \nelse:\n\tright(); left(); right();\nmove()\n",
    ],
)
def test_other_spellings_mean_the_same(text):
    python = "if food_ahead():\n    move()\nelse:\n    right()\n    left()\n    right()\nmove()"
    assert scores([text])[0].tolist() == [[len(run_ant(python, sgec.Ant().food.tolist())), 6]]


@pytest.mark.native
def test_python_and_the_ant_agree_on_which_damaged_programs_are_malformed():
    rng, food, texts = random.Random(0), sgec.Ant().food.tolist(), []
    for text in sgec.compile("ant").sample(1500, seed=2):
        at = rng.randrange(len(text))
        texts.append(text[:at] + rng.choice(["", " ", "\n", ":", "(", "x", "    "]) + text[at + rng.randrange(3) :])
    texts = [text for text in texts if ":" in text]
    rows, outcomes = scores(texts, sgec.Ant(steps=30))
    for text, row, outcome in zip(texts, rows, outcomes, strict=True):
        if OUTCOMES[outcome] == "scored":
            assert row[0] == len(run_ant(text, food, steps=30)), text
        else:
            assert OUTCOMES[outcome] == "malformed" and row[0] == np.inf
    assert 20 < np.isfinite(rows[:, 0]).sum() < len(texts) / 2


@pytest.mark.native
@pytest.mark.parametrize("text", ["{" * 10**5, "progn(" * 10**5, "if " + "(" * 10**5 + ":", "move()\0", "if " * 10**5])
def test_no_text_overflows_the_stack(text):
    assert OUTCOMES[scores([text])[1][0]] == "malformed"


def test_the_drawn_path_eats_what_the_fitness_says():
    ant = sgec.Ant()
    for text in [SOLUTION, *sgec.compile("ant").sample(20, seed=3)]:
        visited = set(map(tuple, ant.path(EVERY_SPELLING, text).tolist()))
        assert set(map(tuple, np.argwhere(ant.food).tolist())) - visited == run_ant(text, ant.food.tolist())


def test_an_unknown_word_is_named_with_its_rule():
    with pytest.raises(sgec.GrammarError, match=r"(?s)<op>.*'mvoe'.*Did you mean 'move'.*--fitness"):
        sgec.evolve(sgec.compile("<s> ::= <op>\n<op> ::= left() | mvoe()"), sgec.Ant())
