"""The native machine against `exec`, on the same programs of PonyGE2's grammars. Needs SGEC_SUITES.

The programs are the distinct ones of a short run. Those that meet one of the machine's limits on any case are left out,
since CPython would go on for longer. Each side reads and compiles each program once, runs it on every training case,
and works out its errors. CPython is spared the edit distance, and only compares its strings.
"""

import math
import os
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import sgec
from benchmarks.report import show
from sgec.codegen.arrays import Batch
from sgec.codegen.engine import engine
from sgec.domains.programs.evaluator import Machine, Refused, Suite
from sgec.domains.programs.helpers import run_helpers
from sgec.domains.programs.printing import function_tree, write
from sgec.domains.programs.values import Failure
from sgec.grammar.model import Grammar

TARGETS = {"median": 50, "number-io": 50, "count-odds": 25, "replace-space-with-newline": 25}
TWO_THREADS_TARGET = 1.7
HELPERS = Path(__file__).with_name("ponyge2_helpers.py")
PROGRAMS, GENERATIONS, BATCH = 400, 10, 20_000
LEAST_SECONDS = 0.4  # of native work, by repeating the programs


def evolved_programs(name: str) -> tuple[Suite, Grammar, list[str], float]:
    """Return the programs, and the share of the run's that were within the limits."""
    folder, seen = Path(os.environ["SGEC_SUITES"], "programs", name), {}
    result = sgec.run(
        folder / "ponyge2.bnf",
        examples=folder / "train.jsonl",
        helpers=HELPERS,
        seed=1,
        threads=1,
        population=200,
        generations=GENERATIONS,
        stop_when_solved=False,
        callback=lambda progress: seen.update(dict.fromkeys(progress.phenotypes)),
    )
    grammar = result.module.grammar
    suite = result.problem.suite(grammar)
    texts = list(seen)[:: max(1, len(seen) // PROGRAMS)]
    with Machine(suite, grammar) as machine:
        kept = [text for text in texts if _is_within_limits(machine, text)]
    return suite, grammar, kept, len(kept) / len(texts)


def _is_within_limits(machine: Machine, text: str) -> bool:
    try:
        return Failure.OVER_LIMIT not in machine.run(text)
    except Refused:
        return False


def cpython_seconds(suite: Suite, grammar: Grammar, texts: list[str]) -> tuple[float, float]:
    """Return the processor time to compile the programs, and to run them."""
    with Machine(suite, grammar) as machine:
        sources = [write(function_tree(machine.complete(text), suite.language)) for text in texts]
    namespace = run_helpers(HELPERS.read_text(), str(HELPERS))
    start = time.process_time()
    functions = []
    for source in sources:
        exec(source, namespace)
        functions.append(namespace["program"])
    compiled = time.process_time()
    has_lists = any(isinstance(value, list) for value in suite.inputs[0])
    for function in functions:
        errors: list[Any] = []
        for inputs, outputs in zip(suite.inputs, suite.outputs, strict=True):
            try:
                result = function(*map(list, inputs)) if has_lists else function(*inputs)
                if len(outputs) == 1:
                    errors.append(abs(result - outputs[0]))
                else:
                    errors += result[0] != outputs[0], abs(result[1] - outputs[1])
            except Exception:
                errors.append(math.inf)
    return compiled - start, time.process_time() - compiled


def native_seconds(suite: Suite, grammar: Grammar, texts: list[str], threads: int = 1) -> tuple[float, float]:
    """Return the processor time and the time by the clock for the programs, handed over as a search hands them."""
    lib, repeats, rounds = engine().lib, 1 + BATCH // len(texts), 0
    with closing(suite.open(grammar, threads, False)) as evaluator:
        batch = Batch(engine(), texts * repeats, 0, math.inf, None)
        starts = time.process_time(), time.perf_counter()
        while time.process_time() - starts[0] < LEAST_SECONDS:
            lib.score_batch(evaluator.native(), batch.pointer, threads, lib.poll_python)
            rounds += repeats
        return (time.process_time() - starts[0]) / rounds, (time.perf_counter() - starts[1]) / rounds


def main() -> None:
    for name, target in TARGETS.items():
        suite, grammar, texts, share = evolved_programs(name)
        compiling, running = cpython_seconds(suite, grammar, texts)
        native, one = native_seconds(suite, grammar, texts)
        ratio = (compiling + running) / native
        show(f"{name}, {len(texts)} programs ({share:.0%})", f"{1e6 * native / len(texts):.1f} µs each")
        show(
            "    times CPython",
            f"{ratio:.0f} ({running / native:.0f} if it need not compile)",
            str(target),
            ratio >= target,
        )
        two = native_seconds(suite, grammar, texts, threads=2)[1]
        show("    two threads over one", f"{one / two:.2f}", str(TWO_THREADS_TARGET), one / two >= TWO_THREADS_TARGET)


if __name__ == "__main__":
    main()
