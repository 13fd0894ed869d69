"""The searches that make up a run, as a grammar's lines or the user's settings ask for them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from sgec.compiler import GrammarText, Recipe, asked_mapper, choose_recipe
from sgec.domains.base import Problem
from sgec.errors import SettingsError
from sgec.evolution.functions import FUNCTION_SETTINGS
from sgec.evolution.schedule import SCHEDULE_OPTIONS, Schedule
from sgec.evolution.settings import LIMITS, refuse_in_line, resolve
from sgec.grammar.directives import Directive, check_searchable
from sgec.module import Module, module_for
from sgec.options import take

_OF_THE_RUN = ("seed", "threads", "stop_when_solved", "detour", *LIMITS, *FUNCTION_SETTINGS)


@dataclass(frozen=True)
class SearchPlan:
    module: Module
    changes: Mapping[str, Any] = field(default_factory=dict)  # to the run's settings
    schedule: Schedule = Schedule()
    variant: Mapping[str, Any] = field(default_factory=dict)  # for Problem.for_search

    def as_json(self) -> dict[str, Any]:
        source = self.module.recipe.source
        return {
            "start": source.start,
            "choices": source.choices,
            "representation": self.module.recipe.representation,
            "recursion": self.module.recipe.recursion,
            "changes": self.changes,
            "schedule": asdict(self.schedule),
            "variant": self.variant,
        }

    @classmethod
    def from_json(cls, source: GrammarText, stored: Mapping[str, Any]) -> "SearchPlan":
        choices = None if stored["choices"] is None else tuple(stored["choices"])
        part = replace(source, start=stored["start"], choices=choices)
        module = module_for(Recipe(part, stored["representation"], stored["recursion"]))
        return cls(module, stored["changes"], Schedule(**stored["schedule"]), stored["variant"])

    def without_limits(self) -> "SearchPlan":
        return replace(self, schedule=replace(self.schedule, generations=None, max_evaluations=None))


def plan_searches(
    module: Module, problem: Problem, settings: Mapping[str, Any], given: Mapping[str, Any], mapper_is_given: bool
) -> tuple[SearchPlan, ...]:
    """Return the run's searches, or none if it is a single search of the whole grammar."""
    if settings["detour"]:
        return detour_plans(module, settings)
    lines = [line for line in module.recipe.source.directives if line.rule and not settings["preset"]]
    if not lines:
        start = module.grammar.rules[0]
        lines = [Directive(start.name, values, start.position) for values in problem.default_searches(module.grammar)]
    plans = tuple(_plan_line(module, problem, settings, given, line, mapper_is_given) for line in lines)
    if plans and all(plan.schedule.every or plan.schedule.after or not plan.schedule.pace for plan in plans):
        raise lines[0].error("some search must run from the start: without `every` or `after`, at a pace above 0.")
    if any(given.get(name) is not None for name in LIMITS):  # the user's limits replace the grammar's
        return tuple(plan.without_limits() for plan in plans)
    return plans


def detour_plans(module: Module, settings: Mapping[str, Any]) -> tuple[SearchPlan, SearchPlan]:
    """The `detour` setting is short for two searches: of the start rule's other choices, and in bursts of its last."""
    last = len(module.grammar.rules[0].productions) - 1
    if not last:
        raise SettingsError(f"A detour searches the last choice of <{module.grammar.start}>, which has only one.")

    def plan(choices: tuple[int, ...], schedule: Schedule) -> SearchPlan:
        part = module_for(replace(module.recipe, source=replace(module.recipe.source, choices=choices)))
        return SearchPlan(
            part, _changes(settings, part.representation.fit(part.grammar, dict(settings), set())), schedule
        )

    return plan(tuple(range(last)), Schedule()), plan((last,), Schedule(every=settings["detour"]))


def _plan_line(
    whole: Module,
    problem: Problem,
    settings: Mapping[str, Any],
    given: Mapping[str, Any],
    line: Directive,
    mapper_is_given: bool,
) -> SearchPlan:
    check_searchable(whole.grammar, line)
    refuse_in_line(line, ("max_time", "stop_when_solved", "detour"), "is the whole run's: put it in a `# sgec:` line")
    values = dict(line.values)
    try:
        schedule, variant = Schedule(**take(SCHEDULE_OPTIONS, values)), take(problem.search_options, values)
    except SettingsError as error:
        raise line.error(str(error)) from None

    source = whole.recipe.source if line.rule == whole.grammar.start else replace(whole.recipe.source, start=line.rule)
    asked = asked_mapper([line])
    if asked and not mapper_is_given:
        module = module_for(choose_recipe(source, asked.get("representation"), asked.get("recursion")))
    else:
        module = module_for(replace(whole.recipe, source=source))
    defaults = problem.default_settings(whole.grammar)
    own = resolve(module, problem, given, defaults=defaults, line=replace(line, values=values))
    return SearchPlan(module, _changes(settings, own), schedule, variant)


def _changes(run: Mapping[str, Any], search: Mapping[str, Any]) -> dict[str, Any]:
    own = {name: value for name, value in search.items() if name not in _OF_THE_RUN}
    return {name: value for name, value in own.items() if name not in run or run[name] != value}
