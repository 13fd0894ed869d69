"""Running sgec as its users do."""

import json
import os
import subprocess
import sys


def start(*arguments, cwd=None, **environment):
    command = [sys.executable, "-m", "sgec", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(command, cwd=cwd, env=os.environ | {k: str(v) for k, v in environment.items()}, **pipes)


def finish(process, status=0):
    """Return what a process printed on standard output and on standard error."""
    out, err = process.communicate(timeout=120)
    assert process.returncode == status and "Traceback" not in err, err
    return out, err


def command(*arguments, status=0, **options):
    return finish(start(*arguments, **options), status)


def command_json(*arguments, **options):
    return json.loads(command(*arguments, "--json", **options)[0])


def lasting(result):
    """All of a result but the clock."""
    history = [result.history[name].tobytes() for name in result.history.dtype.names if name != "seconds"]
    return result.as_json() | {"seconds": None}, result.genotype, history
