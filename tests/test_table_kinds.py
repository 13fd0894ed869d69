"""A table and a grammar get the domain that they ask for."""

import logging

import numpy as np
import pytest

import sgec
from sgec.grammar.reader import read_grammar
from sgec.problems.table import from_table

BITS = np.arange(8)[:, None] >> np.arange(3) & 1
REALS = BITS + 0.5
TWO, SIGNS, THREE, ANY = BITS[:, 0] ^ BITS[:, 1], 2 * BITS[:, 0] - 1, np.arange(8) % 3, np.arange(8) / 3
TEXT = np.array(["no", "yes"])[TWO]

SUM = "<e> ::= <e>+<e> | <e>\\eb_div_\\eb<e> | x[0] | 1"
LOGIC = "<e> ::= (<e> & <e>) | ~<e> | x[<i>]\n<i> ::= GE_RANGE:dataset_n_vars"
CONDITION = "<c> ::= and_(<c>,<c>) | less_than_or_equal(<e>,<e>) | x[1]\n" + SUM
TREE = "<t> ::= np.where(<e> > <e>, <t>, <t>) | 0 | 1 | 2\n" + SUM
PIECES = "<t> ::= np.where(<e> > <e>, <t>, <t>) | <e>\n" + SUM


@pytest.mark.parametrize(
    ("x", "y", "grammar", "options", "domain"),
    [
        (BITS, TWO, None, {}, "boolean"),
        (BITS, TWO, LOGIC, {}, "boolean"),
        (BITS, SIGNS, LOGIC, {}, "boolean"),
        (BITS, TEXT, LOGIC, {}, "boolean"),
        (BITS, TWO, SUM, {}, "classification"),
        (BITS, ANY, None, {}, "regression"),
        (REALS, TWO, None, {}, "classification"),
        (REALS, SIGNS, SUM, {}, "classification"),
        (REALS, TEXT, SUM, {}, "classification"),
        (REALS, THREE, CONDITION, {}, "classification"),
        (REALS, THREE, TREE, {}, "classification"),
        (REALS, THREE, PIECES, {}, "regression"),
        (REALS, THREE, SUM, {}, "regression"),
        (REALS, THREE, None, {}, "regression"),
        (REALS, ANY, TREE, {}, "regression"),
        (REALS, TWO, SUM, {"metric": "rmse"}, "regression"),
        (REALS, THREE, SUM, {"metric": "error"}, "classification"),
        (BITS, TWO, LOGIC, {"domain": "regression"}, "regression"),
    ],
)
def test_choice(x, y, grammar, options, domain, caplog):
    caplog.set_level(logging.INFO, "sgec")
    read = grammar and (lambda variables: read_grammar(grammar, variables=variables))
    assert from_table((x, y), read_grammar=read, **options).domain == domain
    assert f"in the {domain} domain" in caplog.messages[0]


def test_two_classes_become_false_and_true():
    problem = from_table((BITS, TEXT), test=(BITS[:2], TEXT[:2]))
    assert problem.y.tolist() == (TWO == 1).tolist() and problem.test[1].tolist() == [False, True]
    with pytest.raises(sgec.DataError, match="other values"):
        from_table((BITS, SIGNS), test=(BITS, TWO))


def test_a_truth_table_file_runs_and_resumes(tmp_path):
    np.savetxt(tmp_path / "t.csv", np.column_stack([BITS, TWO]), "%d", ",", header="p,q,r,out", comments="")
    sgec.run(data=tmp_path / "t.csv", seed=1, population=3, generations=0, out=tmp_path / "run")
    result = sgec.resume(tmp_path / "run", generations=500)
    assert result.solved and [eval(result.phenotype, dict(zip("pqr", row, strict=True))) for row in BITS] == list(TWO)


def test_a_data_frame_is_split_at_its_target_and_its_test_frame_matched_by_name():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(np.random.default_rng(0).uniform(1, 2, (30, 3)), columns=["a", "b", "d"])
    frame.insert(1, "t", frame.a * frame.b)
    frame.loc[3, "d"] = np.nan
    options = {"data": frame, "target": "t", "test": frame[["d", "t", "b", "a"]], "drop_missing": True, "seed": 1}
    result = sgec.run("<e> ::= <e>*<e> | <e>+<e> | a | b | d", **options)
    assert (result.fitness, result.test_fitness, len(result.problem.y)) == (0, 0, 29)
