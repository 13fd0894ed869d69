"""One run of DEAP's tree GP. `run_deap` starts this file in DEAP's own environment."""

import json
import operator
import random
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.peers import peer_python

POPULATION, GENERATIONS, TOURNAMENT, CROSSOVER, MUTATION = 500, 50, 3, 0.9, 0.1


def run_deap(problem: str, seed: int, most_nodes: int) -> dict:
    """Return seconds, fitness, individuals and size (the mean number of nodes) for ant or pagie."""
    command = [peer_python("grape"), "-m", "benchmarks.deap_peer", problem, str(seed), str(most_nodes)]
    done = subprocess.run(command, cwd=Path(__file__).parent.parent, check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def ant_task():
    """The tree becomes one Python expression, compiled once. DEAP's own example nests closures, which is slower."""
    from deap import gp

    from benchmarks.workloads import Ant

    ant, primitives = Ant(), gp.PrimitiveSet("ant", 0)
    for name, spelling in [("branch", "({0} if food_ahead() else {1})"), ("both", "({0}, {1})")]:
        primitives.addPrimitive(lambda first, second: None, 2, name)
        primitives.mapping[name].seq = spelling
    for action in ("left", "right", "move"):
        primitives.addTerminal(None, f"{action}()")

    def size(tree) -> int:  # as sgec counts it: sensors and actions
        return sum(node.name != "both" for node in tree)

    return primitives, lambda tree: ant.fitness(str(tree)), size


def pagie_task():
    import numpy as np
    from deap import gp

    from benchmarks.workloads import formula_fitness

    primitives, fitness = gp.PrimitiveSet("pagie", 2), formula_fitness("pagie")
    primitives.renameArguments(ARG0="x", ARG1="y")
    for function, symbol in zip((operator.add, operator.sub, operator.mul, operator.truediv), "+-*/", strict=True):
        primitives.addPrimitive(function, 2)
        primitives.mapping[function.__name__].seq = f"({{0}} {symbol} {{1}})"
    for name in ("sin", "cos", "exp", "log"):
        primitives.addPrimitive(getattr(np, name), 1, name)
    return primitives, lambda tree: fitness(str(tree)), len


def search(problem: str, seed: int, most_nodes: int) -> dict:
    from deap import algorithms, base, creator, gp, tools

    primitives, fitness, size = {"ant": ant_task, "pagie": pagie_task}[problem]()
    creator.create("Fitness", base.Fitness, weights=(-1.0,))
    creator.create("Individual", gp.PrimitiveTree, fitness=creator.Fitness)
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda tree: (fitness(tree),))
    toolbox.register("select", tools.selTournament, tournsize=TOURNAMENT)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=lambda pset, type_: gp.genGrow(pset, 0, 3), pset=primitives)
    for name in ("mate", "mutate"):
        toolbox.decorate(name, gp.staticLimit(len, most_nodes))
    sizes, best = tools.Statistics(size), tools.HallOfFame(1)
    sizes.register("size", lambda values: sum(values) / len(values))

    random.seed(seed)
    start = time.process_time()
    population = [creator.Individual(gp.genHalfAndHalf(primitives, 1, 4)) for _ in range(POPULATION)]
    _, log = algorithms.eaSimple(population, toolbox, CROSSOVER, MUTATION, GENERATIONS, sizes, best, verbose=False)
    return {
        "seconds": time.process_time() - start,
        "fitness": best[0].fitness.values[0],
        "individuals": POPULATION * len(log),
        "size": sum(log.select("size")) / len(log),
    }


if __name__ == "__main__":
    print(json.dumps(search(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))))
