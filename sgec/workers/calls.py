"""Calling a user's fitness function, here or in a worker."""

import os
import traceback

import sgec
from sgec.errors import FitnessError


def with_frames(error: FitnessError) -> FitnessError:
    """Return the error with the lines of the user's code in its message, since a traceback cannot travel."""
    package = os.path.dirname(sgec.__file__) + os.sep
    frames = traceback.extract_tb(error.__cause__.__traceback__) if error.__cause__ else []
    lines = [f"\n  at {f.filename}:{f.lineno}: {f.line}" for f in frames if not f.filename.startswith(package)]
    return FitnessError(str(error) + "".join(lines[-5:]))
