"""Runs in Operon's environment. Answers each request on standard input, a line of JSON, with a line of JSON."""

import json
import sys
import time
import warnings
from importlib.metadata import version

import numpy as np
import pyoperon
from pyoperon.sklearn import SymbolicRegressor

ARITHMETIC = "add,sub,mul,div,constant,variable"


def search(file, seed, steps):
    """500 x 50 on one thread, with `steps` of Levenberg-Marquardt for each individual."""
    x, y, test_x, test_y = np.load(file).values()
    model = SymbolicRegressor(
        allowed_symbols=ARITHMETIC + ",sin,cos,exp,log",
        population_size=500,
        generations=50,
        max_evaluations=10**9,
        optimizer_iterations=steps,
        n_threads=1,
        random_state=seed + 1,
    )
    start, cpu = time.perf_counter(), time.process_time()
    model.fit(x, y)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    error = float(np.mean((model.predict(test_x).ravel() - test_y) ** 2))
    return {"seconds": seconds, "cpu": cpu, "mse": error if np.isfinite(error) else float("inf")}


def evaluate(file, texts):
    """The least time to run parsed programs on every row, by whichever of its two batch calls is quicker."""
    table = np.asfortranarray(np.column_stack(list(np.load(file).values())), np.float32)
    data, rows = pyoperon.Dataset(table), pyoperon.Range(0, len(table))
    names = {variable.Name: variable.Hash for variable in data.Variables}
    trees = [pyoperon.InfixParser.Parse(text, names) for text in texts]
    values, times = np.zeros(len(trees) * len(table), np.float32), []
    calls = [lambda: pyoperon.EvaluateTrees(trees, data, rows, values, 1)]
    if version("pyoperon") == "0.4.0":  # in 0.6, this call fails on a list
        calls.append(lambda: pyoperon.CalculateFitness(trees, data, rows, f"X{table.shape[1]}", "mse"))
    for call in calls * 4:
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return {"seconds": min(times)}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps({"search": search, "evaluate": evaluate}[request.pop("do")](**request)), flush=True)
