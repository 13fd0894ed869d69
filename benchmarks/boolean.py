"""The 11-multiplexer: sgec's evaluator against a numpy fitness function, on the same programs and one thread."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

import sgec
from benchmarks.report import verdict
from sgec.codegen.arrays import Batch
from sgec.codegen.engine import engine
from sgec.problems.classic import multiplexer

TARGET = 100
# numpy cannot run `and` or `if` on arrays, so these are the spellings that its users write.
GRAMMARS = {
    "functions": "<e> ::= and_(<e>,<e>) | or_(<e>,<e>) | not_(<e>) | if_(<e>,<e>,<e>) | x[<i>]\n<i> ::= GE_RANGE:11",
    "operators": '<e> ::= (<e> & <e>) | (<e> "|" <e>) | ~<e> | x[<i>]\n<i> ::= GE_RANGE:11',
}


def numpy_fitness(problem: Any) -> Callable[[str], int]:
    """The quickest plain numpy: contiguous columns of bools, and a choice without the slow np.where."""
    scope = {
        "x": list(np.ascontiguousarray(problem.x.T)),
        "and_": np.logical_and,
        "or_": np.logical_or,
        "not_": np.logical_not,
        "if_": lambda test, yes, no: (test & yes) | (~test & no),
    }
    return lambda text: int(np.count_nonzero(eval(text, scope) != problem.y))


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def compare(name: str, grammar: str) -> None:
    problem, module = multiplexer(3), sgec.compile(grammar)
    function = numpy_fitness(problem)
    settings = {"seed": 1, "threads": 1, "population": 500, "generations": 50, "stop_when_solved": False}

    texts: list[str] = []
    slow = sgec.evolve(module, lambda text: texts.append(text) or function(text), **settings)
    fast = sgec.evolve(module, problem, **settings)
    batch, evaluator, lib = Batch(engine(), texts), problem.open(module.grammar, 1, False), engine().lib
    scoring = (
        cpu_seconds(lambda: lib.score_batch(evaluator.native(), batch.pointer, 1, lib.poll_python)) / len(texts),
        cpu_seconds(lambda: list(map(function, texts)), 2) / len(texts),
    )
    evaluator.close()
    assert batch.scores[:, 0].tolist() == list(map(function, texts))
    whole = (
        cpu_seconds(lambda: sgec.evolve(module, problem, **settings)) / fast.evaluations,
        cpu_seconds(lambda: sgec.evolve(module, function, **settings), 1) / slow.evaluations,
    )
    for what, (ours, theirs) in (("scoring", scoring), ("whole run", whole)):
        judged = f"target {TARGET}: {verdict(theirs / ours >= TARGET)}" if what == "scoring" else ""
        print(f"{name:11}{what:11}{1 / ours:12,.0f}{1 / theirs:10,.0f}{theirs / ours:8.0f}  {judged}")


def main() -> None:
    print(f"{'programs a second':22}{'sgec':>12}{'numpy':>10}{'ratio':>8}")
    for name, grammar in GRAMMARS.items():
        compare(name, grammar)


if __name__ == "__main__":
    main()
