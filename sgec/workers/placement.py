"""The options that say where programs are scored."""

from dataclasses import dataclass
from typing import Any

from sgec.errors import SettingsError
from sgec.options import Option, check_all

SCHEDULER = Option("scheduler", object, None, "The address of a Dask scheduler whose workers do the work.")
PLACEMENT_OPTIONS = (
    Option("workers", int, None, "Score programs in this many processes.", 1, 1024),
    Option("time_limit", float, None, "Seconds that one program may take; past them it scores worst.", 0.001, 1e6),
    SCHEDULER,
    Option("executor", object, None, ""),  # an object, so it has no flag
)


@dataclass(frozen=True)
class Placement:
    """False if the work stays in the run's own process."""

    workers: int | None = None
    time_limit: float | None = None
    scheduler: str | None = None
    executor: Any = None

    def __post_init__(self) -> None:
        given = check_all(PLACEMENT_OPTIONS, vars(self))
        vars(self).update(given)
        if len(places := [name for name in given if name != "time_limit"]) > 1:
            raise SettingsError(f"Give one of {' and '.join(places)}: each says where the work is done.")
        if "executor" in given and not hasattr(self.executor, "submit"):
            raise SettingsError(f"executor must be a concurrent.futures executor or a Dask client: {self.executor!r}.")
        if "scheduler" in given and not (isinstance(self.scheduler, str) and self.scheduler):
            raise SettingsError(f"scheduler must be an address, such as tcp://HOST:8786, not {self.scheduler!r}.")

    def __bool__(self) -> bool:
        return any(value is not None for value in vars(self).values())
