"""What the benchmarks share: timing, and a line for each target."""

import subprocess
import sys
import time
from collections.abc import Callable


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def command(*arguments: object, **options) -> str:
    """Run `sgec` as a process, and return what it printed."""
    line = [sys.executable, "-m", "sgec", *map(str, arguments)]
    return subprocess.run(line, check=True, capture_output=True, text=True, **options).stdout


def memory_used(code: str) -> list[float]:
    """Run Python code in a new process. Return its peak memory in MB at each call of `peak()`."""
    scale = 2**20 if sys.platform == "darwin" else 2**10
    peak = f"lambda: print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / {scale})"
    printed = subprocess.check_output([sys.executable, "-c", f"import resource, sgec\npeak = {peak}\n{code}"])
    return [float(line) for line in printed.split()]


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def show(what: str, measured: str, target: str = "", met: bool | None = None) -> None:
    print(f"{what:46} {measured:44} {target}" + ("" if met is None else f": {verdict(met)}"), flush=True)
