"""One run of GRAPE. `run_grape` starts this file in GRAPE's own environment."""

import io
import json
import random
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import redirect_stdout
from pathlib import Path

from benchmarks.peers import peer_python

# The SGE paper's population, selection and rates, with the depths of GRAPE's own regression example.
SETTINGS = {
    "population": 500,
    "generations": 50,
    "elites": 50,
    "tournament": 3,
    "crossover": 0.9,
    "mutation": 0.02,
    "least_initial_depth": 5,
    "initial_depth": 10,
    "max_depth": 35,
    "codon_size": 255,
}


def run_grape(problem: str, seed: int, **settings) -> dict:
    """Return seconds, fitness, individuals, evaluations and distinct (phenotypes) for a problem of workloads.py."""
    command = [peer_python("grape"), "-m", "benchmarks.grape_peer", problem, str(seed), json.dumps(SETTINGS | settings)]
    return json.loads(
        subprocess.run(command, cwd=Path(__file__).parent.parent, check=True, stdout=subprocess.PIPE).stdout
    )


def search(problem: str, seed: int, settings: dict) -> dict:
    import grape
    from deap import base, creator, tools

    from benchmarks.workloads import workload

    text, fitness = workload(problem)
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(text)
        file.flush()
        grammar = grape.Grammar(file.name)
    scored = []

    def evaluate(individual, points):
        if individual.invalid:
            return (float("nan"),)
        scored.append(individual.phenotype)
        return (fitness(individual.phenotype),)

    creator.create("Fitness", base.Fitness, weights=(-1.0,))
    creator.create("Individual", grape.Individual, fitness=creator.Fitness)
    toolbox = base.Toolbox()
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", tools.selTournament, tournsize=settings["tournament"])
    toolbox.register("mate", grape.crossover_onepoint)
    toolbox.register("mutate", grape.mutation_int_flip_per_codon)
    size, elites, codon_size = settings["population"], settings["elites"], settings["codon_size"]
    best = tools.HallOfFame(elites)

    random.seed(seed)
    start = time.perf_counter()
    depths = settings["least_initial_depth"], settings["initial_depth"]
    population = grape.sensible_initialisation(creator.Individual, size, grammar, *depths, codon_size, "lazy", "list")
    rates = settings["crossover"], settings["mutation"]
    grape.ge_eaSimpleWithElitism(
        *(population, toolbox, *rates, settings["generations"], elites, grammar, codon_size, settings["max_depth"]),
        codon_consumption="lazy",
        report_items=[],
        halloffame=best,
        verbose=False,
    )
    return {
        "seconds": time.perf_counter() - start,
        "fitness": best[0].fitness.values[0],
        "individuals": size + settings["generations"] * (size - elites),
        "evaluations": len(scored),
        "distinct": len(set(scored)),
        "length": sum(len(one.phenotype) for one in population if not one.invalid) / size,
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with redirect_stdout(io.StringIO()):
        outcome = search(sys.argv[1], int(sys.argv[2]), json.loads(sys.argv[3]))
    print(json.dumps(outcome))
