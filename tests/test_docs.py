"""Each page's `python` and `sh` blocks run, in order, in an empty folder. A `file: NAME` block is saved."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    python = []  # a page's Python blocks share one interpreter, which starts its shell blocks too
    for kind, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL):
        if named := re.match(r"(?:#|/\*) file: (\S+)", code):
            python.append(f"__import__('pathlib').Path({named[1]!r}).write_text({code!r}, encoding='utf-8')")
        elif kind == "sh":
            python.append(f"__import__('subprocess').run(['sh', '-ec', {code!r}], check=True)")
        elif kind == "python":
            python.append(code)
    done = subprocess.run(
        [sys.executable, "-c", "\n".join(python)], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
