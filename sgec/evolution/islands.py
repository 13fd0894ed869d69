"""Islands: copies of one search in a ring, each of which now and then sends its best to the next."""

from collections.abc import Mapping, Sequence
from typing import Any

from sgec.evolution.search import Search

DEFAULT_MIGRATION = 10  # generations
MEMBERS_FOR_A_MIGRANT = 50


def migration_interval(settings: Mapping[str, Any]) -> int:
    return settings["migration"] or DEFAULT_MIGRATION


def is_migration_due(islands: Sequence[Search], generation: int) -> bool:
    return generation > 0 and generation % migration_interval(islands[0].settings) == 0


def last_before_migration(settings: Mapping[str, Any], generation: int) -> int:
    interval = migration_interval(settings)
    return (generation // interval + 1) * interval - 1


def migrate(islands: Sequence[Search]) -> None:
    if not all(island.engine.count("members") for island in islands):  # one is yet to start, or to start again
        return
    settings = islands[0].settings
    count = settings["migrants"]
    if count is None:
        count = max(1, settings["population"] // MEMBERS_FOR_A_MIGRANT)
    emigrants = [island.emigrants(count) for island in islands]
    for place, island in enumerate(islands):
        island.receive(*emigrants[place - 1])
