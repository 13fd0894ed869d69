"""The tests marked `native`, again, with the generated C built in other ways."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def run_native_tests(**environment):
    command = [sys.executable, "-m", "pytest", "-m", "native", "-x", "-q", "-p", "no:cacheprovider", "--capture=sys"]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    done = subprocess.run(
        command, cwd=Path(__file__).parent.parent, env=inherited | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


def test_under_the_address_and_undefined_behaviour_sanitizers():
    runtime = shutil.which("gcc") and subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    if platform.system() != "Linux" or not runtime or not Path(runtime).is_file():
        pytest.skip("gcc's sanitizers are not installed")
    flags = "-Werror -O1 -fsanitize=address,undefined -fno-sanitize-recover=all"
    run_native_tests(CC="gcc", SGEC_CFLAGS=flags, LD_PRELOAD=runtime, ASAN_OPTIONS="detect_leaks=0")


def test_on_the_portable_path_with_clang_if_there_is_one():
    run_native_tests(SGEC_ARCH="portable", **({"CC": "clang"} if shutil.which("clang") else {}))
