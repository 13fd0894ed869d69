"""The `sgec` command: thin commands over the Python interface."""

import gc
import io
import logging
import signal
import sys
from typing import NoReturn

import click

import sgec
from sgec.cli.group import LazyGroup
from sgec.errors import FitnessError, SgecError
from sgec.signals import STOP_SIGNALS

# Imports make many objects and no garbage, so at Python's default a short run spends a tenth of its time collecting.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

# name: its module, which has a click command of that name.
_COMMANDS = {
    "run": "run",
    "resume": "run",
    "predict": "model",
    "export": "model",
    "experiment": "experiment",
    "reproduce": "experiment",
    "compile": "grammar",
    "inspect": "grammar",
    "sample": "grammar",
    "grammar": "grammar",
    "analyze": "analyze",
}


@click.group(
    cls=LazyGroup, modules=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(sgec.__version__, prog_name="sgec")
def cli() -> None:
    """A compiler for grammar-guided genetic programming."""
    gc.freeze()  # the command has been imported: no collection need look at that again, even at exit


def main() -> NoReturn:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("sgec")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    terminated: list[int] = []

    def terminate(number: int, frame: object) -> NoReturn:
        terminated.append(number)
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, terminate)
    try:
        sys.exit(cli.main(prog_name="sgec", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(128 + (terminated or [signal.SIGINT])[0])
    except FitnessError as error:
        from sgec.workers.calls import with_frames

        _fail(str(with_frames(error)))
    except SgecError as error:
        _fail(str(error))
    except MemoryError as error:
        _fail(str(error) or "There is not enough memory.")
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    finally:
        for number in STOP_SIGNALS:  # from here on nothing would catch a KeyboardInterrupt
            signal.signal(number, signal.SIG_DFL)


def _fail(message: str) -> NoReturn:
    click.echo(f"error: {message}", err=True)
    sys.exit(2)
