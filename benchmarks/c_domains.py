"""Domains in a user's C file against the built-in ant: individuals a second of a whole search, on one thread."""

import tempfile
import time
from pathlib import Path
from typing import Any

import sgec
from benchmarks.report import verdict

TARGET = 0.1  # of the ant's speed
ANT = """
#include <stdbool.h>
#define STEP_LIMIT 650
typedef struct { unsigned x, y, heading; int left; struct { bool at[32][32]; } food; } Ant;
static const Ant START = {.left = 89, .food = {{FOOD}}};
static const int DX[] = {1, 0, -1, 0}, DY[] = {0, 1, 0, -1};
void reset(Ant *a) { *a = START; }
void left(Ant *a) { a->heading = (a->heading + 3) % 4; }
void right(Ant *a) { a->heading = (a->heading + 1) % 4; }
void move(Ant *a) {
    a->x = (a->x + DX[a->heading]) % 32, a->y = (a->y + DY[a->heading]) % 32;
    a->left -= a->food.at[a->y][a->x];
    a->food.at[a->y][a->x] = false;
}
bool food_ahead(const Ant *a) { return a->food.at[(a->y + DY[a->heading]) % 32][(a->x + DX[a->heading]) % 32]; }
double score(const Ant *a) { return a->left; }
"""


def speed(name: str, **options: Any) -> tuple[float, Any]:
    """Return the rate of the quickest of three equal runs, and their result."""
    runs = []
    for _ in range(3):
        start = time.process_time()
        result = sgec.run(name, seed=1, threads=1, generations=200, stop_when_solved=False, **options)
        runs.append(result.individuals / (time.process_time() - start))
    return max(runs), result


def main() -> None:
    food = ",".join("{" + ",".join(map(str, row)) + "}" for row in sgec.Ant().food.astype(int))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "ant.c").write_text(ANT.replace("FOOD", food))
        rows = {
            "built-in ant": speed("ant"),
            "the ant as a C file": speed("ant", domain=Path(folder, "ant.c")),
            "lawnmower": speed("lawnmower"),
        }
    print(f"{'':22}{'individuals/s':>14}{'of the ant':>12}{'lines in the best':>19}")
    for name, (rate, result) in rows.items():
        share = rate / rows["built-in ant"][0]
        judged = f"target {TARGET}: {verdict(share >= TARGET)}"
        print(f"{name:22}{rate:14,.0f}{share:12.2f}{len(result.phenotype.splitlines()):19}  {judged}")


if __name__ == "__main__":
    main()
