"""Problems made from a user's own files, arrays and functions."""

import logging
import os
from typing import Any

from sgec.domains.ant import STEPS, Ant
from sgec.domains.base import Problem
from sgec.errors import SettingsError
from sgec.options import one_of

log = logging.getLogger("sgec")


def from_trail(trail: Any, steps: int = STEPS.default, domain: str = "ant") -> Problem:
    one_of("domain for a trail", domain, ["ant"])
    return Ant(trail, steps)


def from_table(
    data: Any,
    target: str | int | None = None,
    test: Any = None,
    drop_missing: bool = False,
    metric: str | None = None,
    dtype: str = "float64",
    domain: str | None = None,
) -> Problem:
    """`data` and `test` are files, or pairs (x, y) of arrays."""
    from sgec.domains.regression import Classification, Regression

    options: dict[str, Any] = {"dtype": dtype, **({"metric": metric} if metric else {})}
    labels = None
    if isinstance(data, str | os.PathLike):
        from sgec.data.tables import read_table

        table = read_table(data, target=target, drop_missing=drop_missing)
        left_out = f", leaving out {table.dropped:,} with missing cells" if table.dropped else ""
        log.info(
            "Fitting %r from %s columns in %s rows%s.",
            table.target_name,
            len(table.names),
            f"{len(table.y):,}",
            left_out,
        )
        if isinstance(test, str | os.PathLike):
            held_out = read_table(test, drop_missing=drop_missing, like=table)
            test = held_out.x, held_out.y
        data, labels, options["names"] = (table.x, table.y), table.labels, table.names
    elif (
        not isinstance(data, tuple | list)
        or len(data) != 2
        or target is not None
        or isinstance(test, str | os.PathLike)
    ):
        raise SettingsError("data is a file, with target and a test file; or a pair (x, y), with a pair for test.")

    domain = domain or ("classification" if labels or metric in ("error", "f1") else "regression")
    if one_of("domain for a table", domain, ["regression", "classification"]) == "classification":
        return Classification(*data, test=test, labels=labels, **options)
    if labels:
        raise SettingsError(f"The target holds text ({', '.join(labels[:3])}, ...), so this is not regression.")
    return Regression(*data, test=test, **options)
