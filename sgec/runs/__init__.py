"""Whole runs, from a user's options to a result: `sgec.run`, `sgec.evolve` and `sgec.resume`."""

from sgec.runs.job import FILE_OPTIONS, OUTPUT_OPTIONS, Job
from sgec.runs.resuming import RESUME_LIMITS, resume
from sgec.runs.starting import GRAMMAR, SEEDS, all_options, evolve, prepare, run

__all__ = [
    "FILE_OPTIONS",
    "GRAMMAR",
    "OUTPUT_OPTIONS",
    "RESUME_LIMITS",
    "SEEDS",
    "Job",
    "all_options",
    "evolve",
    "prepare",
    "resume",
    "run",
]
