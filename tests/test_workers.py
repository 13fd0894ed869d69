"""Fitness in other processes: hangs, crashes, executors and Dask."""

import ctypes
import json
import math
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from processes import finish, start
from watching import is_running, lines_in, wait_until

import sgec
from sgec.domains.remote import RemoteProblem
from sgec.runs import prepare
from sgec.workers.calls import Fault
from sgec.workers.placement import Placement
from sgec.workers.scorer import ParallelScorer

DIGITS = "<s> ::= <d><d><d>\n<d> ::= 0|1|2|3|4|5|6|7|8|9\n"


def evolve(function, **options):
    return sgec.run(DIGITS, fitness=function, **{"seed": 1, "population": 40, "generations": 4, **options})


def story(result):
    return (
        result.phenotype,
        result.evaluations,
        result.history["best"].tolist(),
        result.history["mean_fitness"].tolist(),
    )


def scores(function, programs, batch=False, **place):
    scorer, results = ParallelScorer(function, batch, Placement(**place)), []
    try:
        scorer.score(["0"], [], bool)  # after which the pieces hold many programs
        scorer.score(["0"] * 20, [], bool)
        scorer.score(programs, results, bool)
    finally:
        scorer.close()
    return [result[0] if isinstance(result, list) else result for result in results]


def executing():
    """Defined inside, so that it is sent whole and workers need not import this file."""

    def execute(program):
        exec(program, {"os": os, "ctypes": ctypes, "time": time, "subprocess": subprocess})
        return len(program)

    return execute


def test_workers_give_the_same_run():
    offset = 555
    assert story(evolve(lambda t: abs(int(t) - offset), workers=2)) == story(evolve(lambda t: abs(int(t) - offset)))


def test_only_the_guilty_score_worst(tmp_path):
    record = tmp_path / "child"
    faults = {
        "while True: pass": Fault.TIMED_OUT,
        "try:\n time.sleep(9)\nexcept BaseException: pass": Fault.TIMED_OUT,
        "m = ctypes.create_string_buffer(64)\nfor _ in 'ab': ctypes.PyDLL(None).pthread_mutex_lock(m)": Fault.TIMED_OUT,
        f"subprocess.run(['sh', '-c', 'sleep 60 & echo $! > \"$0\"; wait', {str(record)!r}])": Fault.TIMED_OUT,
        "os.kill(os.getpid(), 9)": Fault.CRASHED,
        "os._exit(0)": Fault.CRASHED,
    }
    programs = [program for at, fault in enumerate(faults) for program in ("1" * (at + 1), fault)] + ["22"]
    assert scores(executing(), programs, workers=2, time_limit=0.3) == [faults.get(p, len(p)) for p in programs]
    wait_until(lambda: not is_running(int(record.read_text())), 5)


def test_a_batch_is_halved_to_find_the_guilty():
    execute = executing()
    programs = ["1", "while True: pass", "22", "os._exit(1)"]
    found = scores(lambda texts: list(map(execute, texts)), programs, batch=True, time_limit=0.2)
    assert found == [1, Fault.TIMED_OUT, 2, Fault.CRASHED]


def test_the_limit_is_for_each_program_and_not_for_loading(tmp_path):
    (tmp_path / "slow.py").write_text("import time\ntime.sleep(0.7)\ndef f(t):\n    time.sleep(0.03)\n    return 1\n")
    assert evolve(f"{tmp_path}/slow.py:f", time_limit=0.3, population=15, generations=0).timed_out == 0


def test_a_worker_killed_while_idle_blames_no_one():
    scorer, pids = ParallelScorer(lambda text: os.getpid(), False, Placement(workers=1)), []
    scorer.score(["a"], pids, bool)
    os.kill(int(pids[0][0]), signal.SIGKILL)
    wait_until(lambda: not is_running(int(pids[0][0])))
    scorer.score(["b"], pids, bool)
    scorer.close()
    assert not isinstance(pids[1], Fault) and pids[1] != pids[0]


def test_faults_are_counted_and_the_run_goes_on():
    def fragile(text):
        while text.endswith("77"):
            time.sleep(1)
        return os._exit(1) if text.endswith("11") else [int(digit) for digit in text]

    seen = []

    def twin(text):
        seen.append(text[1:])
        return math.nan if text[1:] in ("77", "11") else [int(digit) for digit in text]

    result = evolve(fragile, workers=2, time_limit=0.3, selection="lexicase", generations=2, seed=3)
    assert story(result) == story(evolve(twin, selection="lexicase", generations=2, seed=3))
    assert (result.timed_out, result.crashed) == (seen.count("77"), seen.count("11"))
    assert result.timed_out + result.crashed


def test_an_exception_stops_the_run_at_the_same_phenotype():
    messages = []
    for options in ({}, {"workers": 2}):
        with pytest.raises(sgec.FitnessError) as caught:
            evolve(lambda text: 1 / (text[0] != "5"), **options)
        messages.append(str(caught.value))
    assert messages[1].startswith(messages[0] + "\n  at ")


def test_max_time_ends_a_hang():
    first = evolve(int, population=1, generations=0).phenotype
    result = evolve(lambda text: 1 if text == first else time.sleep(600), workers=1, max_time=0.3)
    assert (result.stopped, result.phenotype) == ("time", first)


def test_max_time_names_a_hang_and_keeps_what_other_workers_scored(caplog):
    def fitness(text):
        return time.sleep(30) if text == "999" else int(text)

    result = evolve(fitness, seeds=["500", "999", "001"], population=3, workers=2, max_time=5)
    assert (result.stopped, result.phenotype) == ("time", "001") and "on this program:\n999" in caplog.text


@pytest.mark.parametrize("time_limit", [None, 30])
@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_any_executor(kind, time_limit):
    spawn = multiprocessing.get_context("spawn")
    with ThreadPoolExecutor(2) if kind == "threads" else ProcessPoolExecutor(1, spawn) as executor:
        assert story(evolve(lambda text: int(text), executor=executor, time_limit=time_limit)) == story(evolve(int))
        assert executor.submit(int, "1").result() == 1


@pytest.mark.parametrize(
    ("problem", "options"),
    [("ant", {"selection": "lexicase"}), ("harmonic", {"restart": 2}), ("initials", {"generations": 4})],
)
def test_a_native_problem_in_workers(problem, options):
    options = {"seed": 1, "population": 50, "generations": 20, **options}
    remote = sgec.run(problem, workers=1, **options)
    assert isinstance(remote.problem, RemoteProblem) and story(remote) == story(sgec.run(problem, **options))


def test_unclear_places_are_refused():
    lock = threading.Lock()
    for function, options, message in [
        (int, {"workers": 2, "scheduler": "x"}, "Give one of workers and scheduler"),
        (int, {"executor": "threads"}, "concurrent.futures"),
        (int, {"workers": 0}, "workers must be"),
        (int, {"time_limit": 0}, "time_limit must be"),
        (lambda text: lock.locked(), {"workers": 1}, "cannot be sent"),
    ]:
        with pytest.raises(sgec.SettingsError, match=message):
            evolve(function, **options)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (9, -9)])
def test_no_orphans(tmp_path, number, status):
    (tmp_path / "digits.bnf").write_text(DIGITS)
    (tmp_path / "hang.py").write_text(
        "import ctypes, os, subprocess\n"
        "def f(text):\n"
        "    with open('pids', 'a') as file:\n"
        "        print(os.getpid(), subprocess.Popen(['sleep', '60']).pid, file=file)\n"
        "    ctypes.PyDLL(None).sleep(60)\n"
    )
    process = start("run", "digits.bnf", "--fitness", "hang.py:f", "--workers", 2, cwd=tmp_path)
    wait_until(lambda: len(lines_in(tmp_path / "pids")) == 2)
    process.send_signal(number)
    finish(process, status)
    wait_until(lambda: not any(is_running(int(pid)) for pid in (tmp_path / "pids").read_text().split()), 5)


def test_helpers_keep_the_namespace_that_programs_run_in():
    namespace = {}
    exec("def doubled(): return 2 * number", namespace)

    def fitness(text):
        exec(f"number = int('{text}')", namespace)
        return namespace["doubled"]()

    assert story(evolve(fitness, time_limit=30)) == story(evolve(fitness))


def test_programs_can_call_globals_that_the_function_does_not_name():
    main = {"__name__": "__main__", "lock": threading.Lock()}
    exec("from math import sqrt\ndef cube(n): return n**3\nfitness = lambda text: eval(text)", main)
    options = {"fitness": main["fitness"], "seed": 1, "generations": 1, "time_limit": 30}
    assert sgec.run("<e> ::= cube(2) | sqrt(81)", **options).fitness == 8
    with pytest.raises(sgec.FitnessError, match="(?s)NameError.*runs in another process"):
        sgec.run("<e> ::= cu<rest>(2)\n<rest> ::= be | be", **options)


@pytest.mark.parametrize("options", [{}, {"workers": 1}])
def test_edited_files_beside_a_script_are_read_again(tmp_path, options):
    for folder, offset, scale in [("a", 1, 1), ("a", 2, 1), ("a", 2, 3), ("b", 4, 1)]:
        project = tmp_path / folder
        project.mkdir(exist_ok=True)
        (project / "tuning.py").write_text(f"OFFSET = {offset}\n")
        (project / "scale.txt").write_text(str(scale))
        (project / "f.py").write_text(
            "import pathlib, tuning\n"
            "SCALE = int(pathlib.Path(__file__).with_name('scale.txt').read_text())\n"
            "def f(text): return tuning.OFFSET * SCALE\n"
        )
        assert evolve(f"{project}/f.py:f", generations=0, **options).fitness == offset * scale


def test_dask_work_outlasts_more_workers_than_dask_allows(tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster,
        cluster.get_client() as client,
    ):
        cluster.scheduler.allowed_failures = 0

        def lose_the_worker():
            wait_until((tmp_path / "working").exists)
            [address] = cluster.scheduler.workers
            cluster.sync(cluster.scheduler.remove_worker, address, stimulus_id="test")
            (tmp_path / "lost").touch()
            cluster.scale(2)

        def fitness(text):
            (tmp_path / "working").touch()
            while not (tmp_path / "lost").exists():
                time.sleep(0.01)
            return int(text)

        thread = threading.Thread(target=lose_the_worker)
        thread.start()
        result = evolve(fitness, executor=client)
        thread.join()
    assert story(result) == story(evolve(int))


def test_a_cluster_is_given_more_batches_than_it_has_threads():
    distributed = pytest.importorskip("distributed")
    local = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(n_workers=1, threads_per_worker=1, set_as_default=False, **local) as client:
        sizes = scores(lambda texts: [len(texts)] * len(texts), ["0"] * 20, batch=True, executor=client)
    assert sizes == [5] * 20


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on loopback, each worker with its own cache and working folder."""
    distributed = pytest.importorskip("distributed")
    with ExitStack() as stack:

        def launch(name, *arguments):
            (tmp_path / name).mkdir()
            command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", tmp_path / "scheduler.json"]
            environment = os.environ | {"SGEC_CACHE": str(tmp_path / name / "cache")}
            process = subprocess.Popen(command, cwd=tmp_path / name, env=environment, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        launch("scheduler", "scheduler", "--port", "0")
        workers = [launch(name, "worker", "--nthreads", "1", "--no-nanny", "--local-directory", ".") for name in "ab"]
        with distributed.Client(scheduler_file=tmp_path / "scheduler.json", set_as_default=False) as client:
            client.wait_for_workers(2, 60)
            yield client, workers


def test_dask_with_a_worker_killed_midway(cluster, tmp_path):
    client, workers = cluster
    address, project = client.scheduler.address, tmp_path / "project"

    def write_project():
        (project / "helpers").mkdir(parents=True)
        (project / "helpers" / "__init__.py").write_text("from .aim import AIM\n")
        (project / "helpers" / "aim.py").write_text("AIM = 555\n")
        (project / "f.py").write_text("from helpers import AIM\ndef f(text):\n    return abs(int(text) - AIM)\n")
        (project / "line.trail").write_text("S##.#\n...##\n")

    def hide_project():
        if project.exists():
            project.rename(tmp_path / f"hidden-{time.monotonic()}")

    write_project()
    job = prepare(DIGITS, fitness=f"{project}/f.py:f", seed=1, population=40, generations=4, scheduler=address)
    problems = {"trail": {"trail": project / "line.trail", "steps": 9}}
    problems["script"] = {"grammar": DIGITS, "fitness": f"{project}/f.py:f"}
    definition = {"runs": 15, "options": {"population": 20, "generations": 3}, "problems": problems}
    local = sgec.experiment(definition, workers=1)
    hide_project()
    assert story(job.start()) == story(evolve(lambda text: abs(int(text) - 555)))

    def midway(done, total):
        hide_project()
        if done == 10:
            workers[0].kill()

    write_project()
    remote = sgec.experiment(definition, scheduler=address, progress=midway)
    assert workers[0].wait(5) == -9 and any((tmp_path / "b" / "cache").glob("*.so"))
    for ours, theirs in zip(local.runs, remote.runs, strict=True):
        assert json.dumps({**ours, "seconds": 0}) == json.dumps({**theirs, "seconds": 0})
    assert story(evolve(lambda text: int(text), executor=client)) == story(evolve(int))
