import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PIP = [sys.executable, "-m", "pip", "-q"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]
SHIPPED = ["sgec", "templates", "grammars"]


def contents(folder):
    return {
        path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts
    }


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_is_whole_and_runs_outside_the_checkout(tmp_path, origin):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in SHIPPED:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    if origin == "wheel":
        subprocess.run([*PIP, "wheel", *OFFLINE, "-w", tmp_path, source], check=True)
        assert not (source / "build").exists()
        package = next(tmp_path.glob("*.whl"))
    else:
        author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        for arguments in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "All"]):
            subprocess.run(["git", *arguments], cwd=source, check=True)
        package = f"git+{source.as_uri()}"
    subprocess.run([*PIP, "install", *OFFLINE, "--target", site, package], check=True)
    shutil.rmtree(source)

    shipped = contents(ROOT / "sgec") | {Path(name, path) for name in SHIPPED[1:] for path in contents(ROOT / name)}
    assert contents(site / "sgec") == shipped
    # Without `site`, the editable install of the checkout is out of reach.
    path = os.pathsep.join([str(site), sysconfig.get_paths()["purelib"]])
    command = [sys.executable, "-S", site / "bin/sgec", "run", "ant", "--seed", "1", "--json"]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}))["solved"]
