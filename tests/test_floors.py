"""The oldest releases that pyproject.toml allows are enough. This installs them, so it runs only with SGEC_FLOORS=1."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
WORKER_THAT_GROWS = """
import sgec, time
kept = []
def fitness(text):
    if len(kept) < 2:
        time.sleep(1.1)  # loky looks at a worker's memory once a second
        kept.append(b"x" * (400_000_000 if kept else 1))
    return len(text)
result = sgec.run("<s> ::= a<s> | b<s> | c", fitness=fitness, workers=1, population=20, generations=3, seed=1)
assert (result.fitness, result.crashed) == (1, 0)
"""


@pytest.mark.skipif(not os.environ.get("SGEC_FLOORS"), reason="it installs packages")
def test_the_oldest_dependencies_work(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["sklearn"]]
    assert [each for each in wanted if not re.fullmatch(r"[\w-]+>=[\d.]+(;.*)?", each)] == []
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    python = tmp_path / "venv/bin/python"
    pinned = [each.replace(">=", "==", 1) for each in wanted]
    install = [sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-compile"]
    subprocess.run([*install, *pinned, "psutil", ROOT], check=True)  # with psutil, loky replaces workers that grow

    table = ROOT / "tests/stored/table.csv"
    for arguments in (
        ["-m", "sgec", "run", "ant", "--out", "ant", "--plot", "ant.png"],
        ["-m", "sgec", "run", "--help"],
        ["-m", "sgec", "run", "--data", table, "--generations", "5"],
        ["-m", "sgec", "reproduce", "sge", "--runs", "2"],
        [
            "-c",
            "from sgec.sklearn import SGERegressor as R; R(generations=2).fit([[1], [2], [4]], [2, 4, 8]).to_latex()",
        ],
        ["-c", WORKER_THAT_GROWS],
    ):
        done = subprocess.run([python, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]
