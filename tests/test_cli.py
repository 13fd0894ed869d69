import os
import pty
import re
import subprocess
import sys

import numpy as np
import pytest
from processes import command, command_json

import sgec


def test_run_prints_the_same_json_as_python_gives():
    printed, result = (
        command_json("run", "ant", "--preset", "paper", "--seed", 1),
        sgec.run("ant", preset="paper", seed=1),
    )
    keys = ["phenotype", "fitness", "solved", "generations", "individuals", "evaluations", "seed"]
    assert [printed[key] for key in keys] == [getattr(result, key) for key in keys] and printed["seconds"] > 0


def test_harmonic_reports_the_error_of_its_printed_formula_on_both_ranges(tmp_path):
    printed = command_json("run", "harmonic", "--seed", 1, "--generations", 5, "--plot", tmp_path / "fit.png")
    x = np.arange(1.0, 121)
    errors = eval(printed["phenotype"], {"x": x, "sqrt": np.sqrt, "inverse": lambda v: 1 / v}) - np.cumsum(1 / x)
    assert printed["fitness"] == pytest.approx(np.sqrt(np.mean(errors[:50] ** 2)))
    assert printed["test_fitness"] == pytest.approx(np.sqrt(np.mean(errors[50:] ** 2)))
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_the_ants_plot_counts_its_pellets(tmp_path):
    result = sgec.run("ant", seed=1, generations=1, plot=tmp_path / "ant.svg")
    assert f"left ({result.fitness:.0f})" in (tmp_path / "ant.svg").read_text()


def test_inspect(tmp_path):
    (tmp_path / "g.bnf").write_text("<s> ::= <e>\n<e> ::= <e>+<e> | x[<i>]\n<i> ::= GE_RANGE:dataset_n_vars\n")
    facts = command_json("inspect", "g.bnf", "--recursion", 1, "--variables", 2, cwd=tmp_path)
    assert (facts["start"], facts["domain"], facts["derivations"]) == ("s", "regression", 38)
    assert facts["rules"] == {"s": ["<e>"], "e": ["<e>+<e>", "x[<i>]"], "i": ["0", "1"]}
    assert [tuple(gene.values()) for gene in facts["genes"]] == [
        ("s", 1, 1),
        ("e", 1, 2),
        ("e_lvl_0", 2, 2),
        ("i", 4, 2),
    ]
    out, _ = command("inspect", "ant")
    assert "<line_lvl_5> ::=" in out and "integers: 2,048" in out


def test_sample():
    assert command_json("sample", "ant", "-n", 7, "--seed", 3) == sgec.compile("ant").sample(7, seed=3)


def test_only_json_goes_to_standard_output(tmp_path):
    script = "import os\nprint('loading')\ndef score(text):\n    print('scoring'); os.write(1, b'raw')\n"
    script += "    return float('nan')\n"
    (tmp_path / "chatty.py").write_text(script)
    printed = command_json("run", "pagie.bnf", "--fitness", "chatty.py:score", "--population", 3, cwd=tmp_path)
    assert printed["fitness"] is None and not printed["solved"]


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        (["run", "pagei"], "Did you mean 'pagie'"),
        (["run", "missing.bnf"], "missing.bnf: cannot read"),
        (["run", "ant", "--population", "many"], "--population"),
        (["run", "ant", "--grammar", "bad.bnf"], "bad.bnf:1:"),
        (["run", "pagie.bnf"], "--data TABLE"),
        (["inspect", "bad.bnf"], "bad.bnf:1:9: "),
        (["inspect", "ant", "--recursion", "40"], "highest level that fits is 14"),
        (["compile", "ant", "--name", "my ant"], "cannot be imported"),
        (["compile", "ant", "-o", "bad.bnf"], "bad.bnf"),
        (["resume", "nowhere"], "no checkpoint"),
        (["rnu"], "Did you mean 'run'"),
    ],
)
def test_a_mistake_gets_status_2_and_a_message(tmp_path, arguments, complaint):
    (tmp_path / "bad.bnf").write_text("<s> ::= <exp>\n<expr> ::= x\n")
    out, err = command(*arguments, status=2, cwd=tmp_path)
    assert complaint in err and not out


def test_a_terminal_gets_a_progress_bar():
    reader, writer = pty.openpty()
    arguments = [sys.executable, "-m", "sgec", "run", "pagie", "--max-time", "0.6", "--json"]
    done = subprocess.run(
        arguments,
        stdout=subprocess.PIPE,
        stderr=writer,
        check=True,
        env=os.environ | {"TQDM_NCOLS": "80", "TQDM_NROWS": "20"},
    )
    os.close(writer)
    assert b"%|" in os.read(reader, 10_000) and done.stdout.startswith(b"{")
    os.close(reader)


def test_the_default_grammar_can_be_saved_and_gives_the_same_run(tmp_path):
    x = np.random.default_rng(0).uniform(1, 2, (40, 2))
    np.savetxt(tmp_path / "t.csv", np.column_stack([x, x[:, 0] ** x[:, 1]]), delimiter=",", header="a,b,y")
    (tmp_path / "mine.bnf").write_text(command("grammar", "--data", "t.csv", cwd=tmp_path)[0])
    options = {"data": tmp_path / "t.csv", "seed": 1, "generations": 5}
    assert sgec.run(tmp_path / "mine.bnf", **options).phenotype == sgec.run(**options).phenotype


def test_help_starts_with_the_main_flags_and_shows_the_defaults_that_apply():
    plain = " ".join(command("run", "--help")[0].split())
    assert plain.index("--data") < plain.index("--max-time") < plain.index("The search:") < plain.index("--tournament")
    assert re.search(r"--max-depth N [^-]*17 for dsge[^-]*90 for ge", plain)
    own = " ".join(command("run", "mux11", "--preset", "paper", "--help")[0].split())
    assert re.search(r"--tournament N [^-]*In this run: 3\.", own)
