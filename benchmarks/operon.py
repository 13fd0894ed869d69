"""Symbolic regression beside Operon, one thread each, in turns.

    python -m benchmarks.operon [evaluation] [scale] [accuracy] [others] [--seeds N] [--local-seeds N] [--record FILE]

Operon's local search takes minutes a seed on Friedman-1, so it gets fewer seeds by default. With --record, its
searches are kept in a file and not run again: quicker, but no longer interleaved.
"""

import argparse
import json
import math
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import sgec
from benchmarks.peers import peer_python
from benchmarks.regression_data import FROM_CORPUS, OTHERS, TARGETED, friedman1
from benchmarks.report import verdict
from sgec.codegen.arrays import Batch
from sgec.codegen.engine import score_texts
from sgec.grammar.reader import read_grammar

VERSIONS = {"operon04": "0.4.0", "operon": "newest"}
COLUMNS = 10
FUNCTIONS = ("sin", "cos", "exp", "log")
GRAMMAR = """
<e> ::= (<e> <op> <e>) | <f>(<e>) | X<i> | 1.5
<op> ::= + | - | * | /
<f> ::= sin | cos | exp | log
<i> ::= 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | 10
"""
TIME_SHARE = 0.95  # of sgec's time is its max_time; the rest is for reading the grammar and the table


class Peer:
    def __init__(self, name, folder):
        self.name, self.file = name, str(Path(folder, "data.npz"))
        command = [peer_python(name), "-P", Path(__file__).with_name("operon_peer.py")]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, do, arrays, **request):
        np.savez(self.file, *arrays)
        print(json.dumps({"do": do, "file": self.file, **request}), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


def least_seconds(work, repeats=5, clock=time.process_time):
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def random_program(rng, nodes, functions):
    if nodes == 1 or (nodes == 2 and not functions):
        return f"X{rng.randint(1, COLUMNS)}" if rng.random() < 0.9 else f"{rng.uniform(0.1, 3):.3f}"
    if functions and (nodes == 2 or rng.random() < 0.25):
        return f"{rng.choice(functions)}({random_program(rng, nodes - 1, functions)})"
    left = rng.randint(1, nodes - 2) if functions else rng.randrange(1, nodes - 1, 2)
    sides = random_program(rng, left, functions), random_program(rng, nodes - 1 - left, functions)
    return f"({sides[0]} {rng.choice('+-*/')} {sides[1]})"


def workload(rows, count, functions, columns=COLUMNS):
    """Return a table and distinct programs of 15 to 49 nodes. All are finite on it, so none is given up early."""
    x = np.random.default_rng(0).uniform(0.1, 2, (rows, columns))
    rng, y = random.Random(0), x[:, 0] * x[:, 1]
    texts = list(dict.fromkeys(random_program(rng, rng.randrange(15, 50, 2), functions) for _ in range(4 * count)))
    scores, _ = score_texts(sgec.Regression(x, y, dtype="float32"), read_grammar(GRAMMAR), texts)
    finite = np.flatnonzero(scores[:, 0] < math.inf)[:count]
    return x, y, [texts[i] for i in finite], scores[finite, 1].sum() * rows


def uncached_seconds(x, y, texts, dtype, repeats=5):
    """The time to parse and score every node of every text, sharing nothing."""
    problem, grammar = sgec.Regression(x, y, dtype=dtype), read_grammar(GRAMMAR)
    with problem.fitter(grammar, problem.open_native(grammar, share=False)) as fitter:
        batch = Batch(fitter.extension, texts)
        return least_seconds(lambda: fitter.extension.lib.expression_score(fitter.evaluator, batch.pointer), repeats)


def evaluation(peers, _):
    print("Evaluation, in 10^9 nodes x rows a second. sgec's time includes reading the text; Operon's does not.")
    print(f"{'rows':>8} {'primitives':<15}{'0.4.0':>8}{'newest':>8}{'float32':>9}{'float64':>9}  float32, target 2x")
    for rows, count in ((1000, 5000), (100_000, 200)):
        for name, functions in (("arithmetic", ()), ("transcendental", FUNCTIONS)):
            x, y, texts, work = workload(rows, count, functions)
            theirs = [work / peer.ask("evaluate", (x, y), texts=texts)["seconds"] / 1e9 for peer in peers]
            single, double = (work / uncached_seconds(x, y, texts, dtype) / 1e9 for dtype in ("float32", "float64"))
            ratio = single / max(theirs)
            figures = f"{theirs[0]:8.1f}{theirs[1]:8.1f}{single:9.1f}{double:9.1f}"
            print(f"{rows:8,} {name:<15}{figures}  {ratio:.1f}x {verdict(ratio >= 2)}")


def default_run(rows, columns, threads, evaluations):
    """Return the search's seconds, and how much the peak memory grew, data included, over the data's own size."""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    x = np.random.default_rng(0).random((rows, columns))
    y = friedman1(*x.T)
    result = sgec.run(data=(x, y), seed=1, threads=threads, max_evaluations=evaluations)
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * (1 if sys.platform == "darwin" else 1024)
    return result.seconds, grown / (x.nbytes + y.nbytes)


def scale(*_):
    x, y, texts, _ = workload(100_000, 1000, FUNCTIONS)
    problem, grammar = sgec.Regression(x, y), read_grammar(GRAMMAR)
    for name, seconds in (
        (
            "evaluation",
            lambda threads: least_seconds(lambda: score_texts(problem, grammar, texts, threads), 3, time.perf_counter),
        ),
        ("default search", lambda threads: min(default_run(100_000, 10, threads, 3000)[0] for _ in range(3))),
    ):
        gain = seconds(1) / seconds(2)
        print(f"Two threads at 100,000 rows, {name}: {gain:.2f} times one. Target 1.7: {verdict(gain >= 1.7)}")

    with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
        large, memory = fresh.submit(default_run, 1_000_000, 20, 1, 1000).result()
    print(f"1,000,000 rows by 20 columns: {memory:.2f} times the data's memory. Target 3: {verdict(memory < 3)}")
    small = default_run(100_000, 20, 1, 1000)[0]
    print(f"  default search: {large / 10 / small:.2f} times the time a row of 100,000 rows")
    x, y, texts, _ = workload(1_000_000, 60, FUNCTIONS, 20)
    ratio = (
        uncached_seconds(x, y, texts, "float64", 2) / 10 / uncached_seconds(x[:100_000], y[:100_000], texts, "float64")
    )
    print(f"  evaluation: {ratio:.2f} times the time a row. Target about 1: {verdict(ratio < 1.15)}")


def our_search(data, seed, seconds):
    """Return the test error and the whole time of a default run whose builds are cached."""
    x, y, test_x, test_y = data
    sgec.run(data=(x, y), threads=1, max_evaluations=1)
    start = time.perf_counter()
    result = sgec.run(data=(x, y), seed=seed, threads=1, max_time=TIME_SHARE * seconds)
    spent = time.perf_counter() - start
    error = float(np.mean((result.problem.predict(result.phenotype, test_x) - test_y) ** 2))
    return error if error < math.inf else math.inf, spent


def linear_error(x, y, test_x, test_y):
    weights = np.linalg.lstsq(np.column_stack([x, np.ones(len(x))]), y)[0]
    return np.mean((test_x @ weights[:-1] + weights[-1] - test_y) ** 2)


def accuracy(peers, options, data_sets=TARGETED):
    print("Median test MSE. Operon: 500 x 50, the lower error and the shorter time of its two versions.")
    print(f"{'data':<17}{'LM':>3}{'seeds':>6}{'Operon':>11}{'s':>8}{'sgec':>11}{'s':>8}  no worse in half the time")
    record = json.loads(options.record.read_text()) if options.record and options.record.exists() else {}
    failures = []
    for name, make in data_sets.items():
        if name in FROM_CORPUS and "SGEC_CORPUS" not in os.environ:
            print(f"{name:<17}skipped: SGEC_CORPUS is not set")
            continue
        for steps, seeds in ((0, options.seeds), (3, options.local_seeds)):
            theirs, ours = [], []
            for seed in range(seeds):
                data, keys = make(seed), [f"{peer.name} {name} {steps} {seed}" for peer in peers]
                for peer, key in zip(peers, keys, strict=True):
                    record[key] = record.get(key) or peer.ask("search", data, seed=seed, steps=steps)
                theirs.append([(record[key]["mse"], record[key]["seconds"]) for key in keys])
                ours.append(our_search(data, seed, min(seconds for _, seconds in theirs[-1]) / 2))
                if linear_error(*data) < data[3].var() < ours[-1][0]:
                    failures.append(f"{name}, seed {seed}")
                if options.record:
                    options.record.write_text(json.dumps(record))
            if seeds:
                (goal, limit), (error, spent) = np.median(theirs, 0).min(0), np.median(ours, 0)
                figures = f"{steps:3}{seeds:6}{goal:11.4g}{limit:8.2f}{error:11.4g}{spent:8.2f}"
                print(f"{name:<17}{figures}  {verdict(error <= goal and spent <= limit / 2)}", flush=True)
    print(
        f"Runs with a test R² below 0 where linear regression's is above: {failures or 'none'}: {verdict(not failures)}"
    )


def others(peers, options):
    print("Data sets without a target of their own.")
    accuracy(peers, options, OTHERS)


def main():
    parts = {part.__name__: part for part in (evaluation, scale, accuracy, others)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=parts)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--local-seeds", type=int, default=3, help="seeds against Operon's local search")
    parser.add_argument("--record", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        peers = [Peer(name, folder) for name in VERSIONS]
        for name in options.parts:
            parts[name](peers, options)
            print()
        for peer in peers:
            peer.process.communicate()


if __name__ == "__main__":
    main()
