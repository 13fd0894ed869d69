"""A C compiler for Windows's Python under wine, which cannot run zig's own Windows build.

It has Linux's zig compile for Windows. wine starts a Linux program but cannot wait for it, so files hold the answer.
"""

import _winapi
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def unix(text: object) -> str:
    """wine shows Linux's root as the drive Z, and keeps its drive C in its prefix."""
    text = re.sub(r"[Cc]:[\\/]", lambda _: os.environ["WINEPREFIX"] + "/drive_c/", str(text))
    return re.sub(r"[Zz]:(?=[\\/])", "", text).replace("\\", "/")


with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
    folder = Path(name)
    arguments = [unix(word).replace("-march=", "-mcpu=") for word in sys.argv[1:]]
    command = [os.environ["LINUX_ZIG"], "cc", "-target", "x86_64-windows-gnu", "-Wno-unused-command-line-argument"]
    here = shlex.quote(unix(folder))
    script = (
        f"cd {shlex.quote(unix(Path.cwd()))}\n"
        f"ZIG_GLOBAL_CACHE_DIR=$WINEPREFIX/zig {shlex.join(command + arguments)} >{here}/out 2>{here}/err\n"
        f"echo $? >{here}/partial; mv {here}/partial {here}/status\n"
    )
    (folder / "compile.sh").write_bytes(script.encode())
    shell = f"/bin/sh {shlex.quote(unix(folder / 'compile.sh'))}"
    _winapi.CreateProcess("Z:/bin/sh", shell, None, None, False, 0, None, None, subprocess.STARTUPINFO())
    while not (folder / "status").exists():
        time.sleep(0.02)
    sys.stdout.buffer.write((folder / "out").read_bytes())
    sys.stderr.buffer.write((folder / "err").read_bytes())
    sys.exit(int((folder / "status").read_text()))
