"""Running another tool's project as it stands, from its parameters file."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sgec.errors import SettingsError
from sgec.files import FilePath
from sgec.options import Option

PARAMETERS = Option("parameters", object, None, "A parameters file of PonyGE2 or sge3. Other flags override it.")

# A user who gives one of these scores programs in their own way.
_SCORING = {"data", "trail", "fitness", "domain", "examples"}

log = logging.getLogger("sgec")


def read_project(name: FilePath | None, options: Mapping[str, Any]) -> tuple[FilePath | None, dict[str, Any]]:
    """Return a run's grammar or bundled problem, and its options: those of the project, under the user's own."""
    from sgec.projects import ponyge2, sge3

    given = dict(options)
    path = given.pop("parameters")
    if not isinstance(path, str | Path):
        raise SettingsError(f"parameters is the path of a file, not {path!r}.")
    if sge3.is_its_file(path):
        script = given.pop("fitness") if str(given.get("fitness")).endswith(".py") else None
        project = sge3.translate(Path(path), script, scored=bool(given.keys() & _SCORING))
    else:
        project = ponyge2.translate(Path(path), scored=bool(given.keys() & _SCORING - {"data"}))
    project.fit_to(given)
    for note in project.notes:
        log.warning("%s: %s", path, note)
    if unread := project.unread():
        log.warning("%s: these settings have no equivalent, and are not used: %s.", path, ", ".join(unread))
    if name is not None or "grammar" in given:
        del project.options["grammar"]
    return name or project.bundled, project.options | given
