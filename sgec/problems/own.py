"""Problems made from a user's own trails and C files."""

from typing import Any

from sgec.domains import is_c_file
from sgec.domains.ant import STEPS, Ant
from sgec.domains.base import Problem
from sgec.errors import SettingsError
from sgec.options import one_of
from sgec.problems.table import TABLE_DOMAINS


def from_trail(trail: Any, steps: int = STEPS.default, domain: str = "ant") -> Problem:
    one_of("domain for a trail", domain, ["ant"])
    return Ant(trail, steps)


def from_domain(domain: Any, steps: int | None = None, maximise: bool = False, noisy: bool = False) -> Problem:
    if is_c_file(domain):
        from sgec.domains.c.problem import CDomain

        return CDomain(domain, steps=steps, maximise=maximise, noisy=noisy)
    if one_of("domain", domain, ["ant", *TABLE_DOMAINS, "FILE.c"]) != "ant":
        raise SettingsError(f"The {domain} domain needs a table: --data TABLE.")
    if maximise or noisy:
        raise SettingsError("The options maximise and noisy do not apply to the ant.")
    return Ant(steps=steps or STEPS.default)
