"""How often the default search finds a program that is right on every test case, on one thread.

    python -m benchmarks.synthesis                        the 20 PSB1 problems in SGEC_SUITES: 5 seeds, 30 s a run
    python -m benchmarks.synthesis --seeds 1 --seconds 2  a quick look
    python -m benchmarks.synthesis --everyday             the tasks of everyday_tasks.py

A run is limited by processor time, so that a busy machine gives the same figures. Builds are not counted.
"""

import argparse
import copy
import os
import statistics
import time
from pathlib import Path
from typing import Any

import sgec
from benchmarks.everyday_tasks import TASKS, examples_of
from benchmarks.report import show
from sgec.synthesis.reading import read_examples

SUCCESS_TARGET, PROBLEMS_TARGET = 0.5, 14
TOLERANCE = 1e-4


def is_right(answer: Any, right: Any) -> bool:
    if isinstance(right, list | tuple):
        return type(answer) is type(right) and len(answer) == len(right) and all(map(is_right, answer, right))
    return abs(answer - right) <= TOLERANCE if isinstance(right, float) else bool(answer == right)


def passes_in_cpython(program: str, test: Any) -> bool:
    namespace: dict[str, Any] = {}
    exec(program, namespace)
    examples = read_examples(test)
    for inputs, outputs in zip(examples.inputs, examples.outputs, strict=True):
        if not is_right(namespace["program"](*copy.deepcopy(inputs)), outputs if len(outputs) > 1 else outputs[0]):
            return False
    return True


def succeeds(training: Any, test: Any, seed: int, seconds: float) -> tuple[bool, float]:
    """Return whether a run's printed program passes the test cases, and its seconds of search."""
    times: list[float] = []

    def is_out_of_time(_: object) -> bool:
        times.append(time.process_time())
        return times[-1] - times[0] >= seconds

    result = sgec.run(examples=training, test=test, seed=seed, threads=1, generations=10**9, callback=is_out_of_time)
    # Only a program that the machine has seen to finish is safe to give to CPython.
    return result.test_passed == 1 and passes_in_cpython(result.program, test), times[-1] - times[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help="only these problems")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--everyday", action="store_true")
    options = parser.parse_args()
    problems: dict[str, Any]
    if options.everyday:
        problems = {name: examples_of(name) for name in TASKS}
    else:
        folders = sorted(path.parent for path in Path(os.environ["SGEC_SUITES"]).glob("programs/*/train.jsonl"))
        problems = {folder.name: (folder / "train.jsonl", folder / "test.jsonl") for folder in folders}

    seeds, successes = range(options.first_seed, options.first_seed + options.seeds), []
    for name in options.names or problems:
        runs = [succeeds(*problems[name], seed, options.seconds) for seed in seeds]
        times = [seconds for success, seconds in runs if success]
        successes.append(len(times))
        show(name, f"{len(times)} of {len(runs)}" + (f", median {statistics.median(times):.1f} s" if times else ""))
    share, solved = sum(successes) / (len(successes) * len(seeds)), sum(map(bool, successes))
    if options.everyday or options.names:
        show("runs that pass every test case", f"{share:.0%}")
    else:
        show("runs that pass every test case", f"{share:.0%}", f"{SUCCESS_TARGET:.0%}", share >= SUCCESS_TARGET)
        show("problems solved at least once", str(solved), str(PROBLEMS_TARGET), solved >= PROBLEMS_TARGET)


if __name__ == "__main__":
    main()
