"""Time `sgec compile` on every grammar under SGEC_CORPUS, each with an empty cache. Arguments pick files by name."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.report import verdict

TARGET_SECONDS = 10


def compile_cold(path: Path) -> tuple[float, bool]:
    """Return the seconds that compiling took, and whether the grammar then gave samples."""
    with tempfile.TemporaryDirectory() as folder:

        def sgec(*arguments: str) -> subprocess.CompletedProcess[bytes]:
            command = [sys.executable, "-m", "sgec", *arguments, str(path), "--variables", "3"]
            return subprocess.run(command, env=os.environ | {"SGEC_CACHE": f"{folder}/cache"}, capture_output=True)

        start = time.perf_counter()
        compiled = sgec("compile", "-o", folder)
        seconds = time.perf_counter() - start
        sampled = sgec("sample")
        return seconds, compiled.returncode == sampled.returncode == 0 and bool(sampled.stdout.strip())


def main() -> None:
    if "SGEC_CORPUS" not in os.environ:
        sys.exit("Set SGEC_CORPUS to a folder that holds grammars/TOOL/FILE.")
    paths = sorted(Path(os.environ["SGEC_CORPUS"]).glob("grammars/*/*"))
    times, failed = [], 0
    for path in (path for path in paths if any(part in str(path) for part in sys.argv[1:] or [""])):
        seconds, worked = compile_cold(path)
        times.append(seconds)
        failed += not worked
        print(f"{seconds:6.2f} s  {path.parent.name}/{path.name}{'' if worked else '  FAILED'}", flush=True)
    if not times:
        sys.exit("No grammar was found.")
    judged = verdict(max(times) < TARGET_SECONDS and not failed)
    print(f"{len(times)} grammars, {failed} failed; median {median(times):.2f} s, slowest {max(times):.2f} s")
    print(f"target: each compiles in under {TARGET_SECONDS} s and samples: {judged}")


if __name__ == "__main__":
    main()
