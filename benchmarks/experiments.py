"""The SGE paper's 180 runs as one `sgec experiment` process, with builds cached and without plots.

python -m benchmarks.experiments
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.report import verdict
from sgec.codegen.toolchain import usable_cpus

TARGET = 5.0  # seconds, on two cores
REPEATS = 3
EXPERIMENT = """
runs = 30
problems = ["harmonic", "{pagie}", "ant"]
options.preset = "paper"
setups.GE.representation = "ge"
setups.SGE.representation = "sge"
"""


def measure(file: Path, *flags: str) -> tuple[float, float]:
    """Return the seconds of the clock, and of the CPUs."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [sys.executable, "-m", "sgec", "experiment", file, "--overwrite", "--no-plots", *flags]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for pagie in ("pagie-diagonal", "pagie"):
            file = Path(folder, "paper.toml")
            file.write_text(EXPERIMENT.format(pagie=pagie))
            measure(file, "--runs", "1")  # builds
            seconds, cpu = sorted(measure(file) for _ in range(REPEATS))[REPEATS // 2]
            print(
                f"180 runs with {pagie:15} {seconds:5.2f} s ({cpu:.2f} s of CPU, {usable_cpus()} cores)   "
                f"target {TARGET:g} s: {verdict(seconds < TARGET)}"
            )


if __name__ == "__main__":
    main()
