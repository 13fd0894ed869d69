import contextlib
import errno
import json
import random
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from processes import command, finish, lasting, start
from watching import wait_until

import sgec
from sgec.evolution import checkpoint
from sgec.representations import REPRESENTATIONS

SMALL = {"seed": 3, "population": 60, "generations": 12, "stop_when_solved": False}


def interrupt_at(generation):
    def callback(progress):
        if progress.generation == generation:
            raise KeyboardInterrupt

    return callback


def wait_for_new(path, process):
    stamp = path.exists() and path.stat().st_mtime_ns
    while process.poll() is None and (path.exists() and path.stat().st_mtime_ns) == stamp:
        time.sleep(0.002)


@pytest.mark.parametrize("representation", REPRESENTATIONS)
def test_a_process_killed_at_random_moments_ends_as_an_unbroken_one(tmp_path, representation):
    rng = random.Random(representation)
    unbroken = sgec.run("ant", representation=representation, **SMALL | {"generations": 600})
    arguments = ["run", "ant", "--representation", representation, "--out", tmp_path, "--checkpoint-every", 0.003]
    arguments += ["--seed", 3, "--population", 60, "--generations", 600, "--no-stop-when-solved"]
    for kill in rng.sample([signal.SIGINT, signal.SIGTERM], 1) + [signal.SIGKILL] * 2:
        process = start(*arguments)
        wait_for_new(tmp_path / "checkpoint.npz", process)
        time.sleep(rng.uniform(0, unbroken.seconds / 3))
        process.send_signal(kill)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode in (0, 128 + kill, -kill)
        arguments = ["resume", tmp_path]
    assert lasting(sgec.resume(tmp_path)) == lasting(unbroken)


@pytest.mark.native
@pytest.mark.parametrize(
    "settings",
    [
        {"preset": "paper", "cache": 100},
        {"restart": 1},
        {"detour": 2, "grammar": "<f> ::= <e> | sin(<e>)\n<e> ::= <e>+<e> | <e>*<e> | (<e>) | x[0] | x[1] | 1.0"},
        {"search": "spea2"},
        {"search": "hill"},
        {"selection": "lexicase"},
    ],
    ids=str,
)
def test_every_search_resumes_exactly(tmp_path, settings):
    with pytest.raises(sgec.Interrupted) as caught:
        sgec.run("pagie-diagonal", out=tmp_path, callback=interrupt_at(5), **SMALL | settings)
    assert caught.value.result.generations == 5
    resumed = []
    assert lasting(sgec.resume(tmp_path, callback=resumed.append)) == lasting(
        sgec.run("pagie-diagonal", **SMALL | settings)
    )
    assert resumed[0].generation == 6


@pytest.mark.parametrize("settings", [{}, {"search": "steady"}, {"local_steps": 1}], ids=str)
@pytest.mark.parametrize("last_call", [7, 200])
def test_an_interruption_within_a_generation(tmp_path, settings, last_call):
    values, module = [], sgec.compile("pagie")

    def fitness(text):
        if len(values) == last_call:
            values.append(None)
            raise KeyboardInterrupt
        values.append(abs(len(text) - 150))
        return values[-1]

    with pytest.raises(sgec.Interrupted) as caught:
        sgec.evolve(module, fitness, out=tmp_path, **SMALL | settings)
    assert (caught.value.result.fitness, caught.value.result.evaluations) == (min(values[:-1]), last_call)
    with pytest.raises(sgec.SettingsError, match=r"fitness=\.\.\."):
        sgec.resume(tmp_path)
    assert lasting(sgec.resume(tmp_path, fitness)) == lasting(sgec.evolve(module, fitness, **SMALL | settings))


def test_ctrl_c_inside_a_long_native_call_prints_the_best_so_far(tmp_path):
    (tmp_path / "wide.trail").write_text(("." * 700 + "\n") * 700 + "#" * 700 + "\n")
    arguments = [
        "run",
        "ant",
        "--trail",
        "wide.trail",
        "--steps",
        10**9,
        "--population",
        50_000,
        "--out",
        "run",
        "--json",
    ]
    process = start(*arguments, cwd=tmp_path)
    wait_for_new(tmp_path / "run/checkpoint.npz", process)
    spent = psutil.Process(process.pid).cpu_times  # not the clock, which runs on while a busy machine does other work
    enough = spent().user + 1.5
    wait_until(lambda: spent().user > enough)
    process.send_signal(signal.SIGINT)
    printed = json.loads(finish(process, status=130)[0])
    assert (printed["stopped"], printed["generations"]) == ("interrupted", 0) and 0 < printed["evaluations"] < 50_000


def test_a_finished_run_gives_its_result_again_or_goes_further(tmp_path):
    first = sgec.run("ant", out=tmp_path, max_evaluations=333, **SMALL)
    assert json.loads((tmp_path / "result.json").read_text()) == first.as_json()
    assert (
        np.genfromtxt(tmp_path / "history.csv", delimiter=",", names=True)["best"].tolist()
        == first.history.best.tolist()
    )
    assert sgec.resume(tmp_path).as_json() == first.as_json()
    assert lasting(sgec.resume(tmp_path, generations=12)) == lasting(sgec.run("ant", **SMALL))
    with pytest.raises(sgec.DataError, match="already holds a run"):
        sgec.run("ant", out=tmp_path)
    assert (
        sgec.run("ant", out=tmp_path, overwrite=True, generations=0).generations
        == sgec.resume(tmp_path).generations
        == 0
    )


@pytest.fixture
def paused(tmp_path, monkeypatch):
    """The folder of an interrupted run on files of a user's own."""
    monkeypatch.chdir(tmp_path)
    Path("g.bnf").write_text("<e> ::= <e>+<e> | <e>*<e> | x\n")
    Path("t.csv").write_text("x,y\n1,2.5\n2,7\n3,1\n4,9\n")
    with pytest.raises(sgec.Interrupted):
        sgec.run("g.bnf", data="t.csv", out="run", callback=interrupt_at(2), **SMALL)
    return tmp_path / "run"


@pytest.mark.parametrize("file, addition", [("g.bnf", " | 1"), ("t.csv", "5,5\n")])
def test_a_changed_file_is_named_and_the_checkpoint_stays(paused, file, addition):
    saved, original = (paused / "checkpoint.npz").read_bytes(), Path(file).read_text()
    Path(file).write_text(original + addition)
    with pytest.raises(sgec.DataError, match=f"{file} has changed"):
        sgec.resume(paused)
    assert (paused / "checkpoint.npz").read_bytes() == saved
    Path(file).write_text(original)
    assert sgec.resume(paused).generations == 12


def test_files_may_move(paused):
    Path("g.bnf").unlink()
    Path("t.csv").rename("moved.csv")
    assert sgec.resume(paused, data="moved.csv").generations == sgec.resume(paused).generations == 12


def test_a_damaged_checkpoint_is_refused_or_reads_the_same(paused):
    path, rng = paused / "checkpoint.npz", random.Random(1)
    whole = path.read_bytes()
    expected, refused = lasting(sgec.resume(paused)), 0
    for trial in range(60):
        at = rng.randrange(len(whole)) if trial % 2 else len(whole) - rng.randrange(1, 1500)
        path.write_bytes(
            whole[:at] if trial < 10 else whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :]
        )
        try:
            assert lasting(sgec.resume(paused)) == expected
        except sgec.DataError as error:
            assert "damaged" in str(error)
            refused += 1
    assert refused > 30


def test_a_newer_format_is_refused(paused, monkeypatch):
    monkeypatch.setattr(checkpoint, "FORMAT_VERSION", 0)
    with pytest.raises(sgec.DataError, match="Upgrade sgec"):
        sgec.resume(paused)


def test_a_full_disk_leaves_the_last_checkpoint_whole(paused, monkeypatch):
    def fill_up(file, **arrays):
        file.write(b"PK")
        raise OSError(errno.ENOSPC, "No space left on device")

    saved = (paused / "checkpoint.npz").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", fill_up)
        with pytest.raises(sgec.DataError, match="No space left"):
            sgec.run("ant", out=paused, overwrite=True)
        assert sgec.resume(paused).generations == 12  # a failed save at the end does not cost the result
    assert (paused / "checkpoint.npz").read_bytes() == saved and not list(paused.glob("*.partial"))


def test_a_second_process_is_kept_out(paused):
    with checkpoint.locked(paused):
        assert "Another sgec process" in command("resume", paused, status=2)[1]


@pytest.mark.parametrize(
    "sample", sorted(Path(__file__).parent.glob("stored/checkpoint-*")), ids=lambda path: path.name
)
def test_a_stored_sample_of_each_format_still_resumes(sample, tmp_path):
    shutil.copytree(sample, tmp_path / "run")
    expected = json.loads((sample / "expected.json").read_text())
    stored = sgec.resume(tmp_path / "run", generations=expected["generations"])
    assert [stored.phenotype, stored.fitness, stored.evaluations] == [
        expected[key] for key in ("phenotype", "fitness", "evaluations")
    ]
    further = sgec.resume(tmp_path / "run", generations=9)
    assert further.generations == 9 and further.history.best.tolist()[: len(expected["best"])] == expected["best"]


@pytest.mark.parametrize("batch", [False, True])
def test_ctrl_c_is_not_lost_in_a_function_that_catches_everything(batch):
    calls, handler = [], signal.getsignal(signal.SIGINT)

    def fitness(text):
        calls.append(text)
        with contextlib.suppress(BaseException):
            if len(calls) == 100:
                signal.raise_signal(signal.SIGINT)
            return len(text)
        return -1

    function = (lambda texts: list(map(fitness, texts))) if batch else fitness
    with pytest.raises(sgec.Interrupted) as caught:
        sgec.evolve(sgec.compile("pagie"), function, batch=batch, **SMALL)
    assert caught.value.result.fitness == 1 and len(calls) < 130
    assert signal.getsignal(signal.SIGINT) is handler


def test_a_script_may_parse_its_arguments_and_change_the_folder(tmp_path):
    script = "import argparse, os\nargparse.ArgumentParser().parse_args()\n"
    (tmp_path / "roam.py").write_text(script + "def score(text):\n    os.chdir('/')\n    return len(text)\n")
    command("run", "pagie.bnf", "--fitness", "roam.py:score", "--out", "run", "--max-evaluations", "1e3", cwd=tmp_path)
    assert json.loads((tmp_path / "run/result.json").read_text())["evaluations"] == 1000


@pytest.mark.parametrize(
    ("before", "after", "settings"),
    [
        (lambda text: (len(text), text.count("m")), lambda text: (len(text), 9), {"search": "nsga2"}),
        (lambda text: float("nan"), lambda text: len(text), {}),
    ],
)
def test_a_change_in_a_later_objective_or_from_no_score_is_refused(tmp_path, before, after, settings):
    sgec.evolve(sgec.compile("ant"), before, generations=1, population=10, seed=1, out=tmp_path, **settings)
    assert sgec.resume(tmp_path, before, generations=2).generations == 2
    with pytest.raises(sgec.DataError, match="The fitness has changed"):
        sgec.resume(tmp_path, after, generations=3)
