"""Checks on a grammar as a whole."""

from sgec.grammar.analysis import heights, reachable
from sgec.grammar.limits import MAX_NESTING
from sgec.grammar.model import Grammar, Rule, references
from sgec.grammar.source import Report


def check(grammar: Grammar, report: Report) -> None:
    """Raise the reader's errors together with those found here; warn of unreachable rules."""
    first: dict[str, Rule] = {}
    for rule in grammar.rules:
        earlier = first.setdefault(rule.name, rule)
        if earlier is not rule:
            message = f"<{rule.name}> is defined twice, first on line {earlier.position.line}. Join the two with |."
            report.error(rule.position, message)
    report.raise_errors()  # the analyses need every name to have exactly one rule

    height = heights(grammar)
    for rule in _causes([rule for rule in grammar.rules if rule.name not in height]):
        needed = dict.fromkeys(name for p in rule.productions for name in references(p) if name not in height)
        names = " or ".join(f"<{name}>" for name in list(needed)[:5]) + (" or the like" if len(needed) > 5 else "")
        report.error(rule.position, f"<{rule.name}> cannot finish: each of its productions needs {names}.")
    deepest = max(grammar.rules, key=lambda rule: height.get(rule.name, 0))
    if height.get(deepest.name, 0) > MAX_NESTING:
        message = f"<{deepest.name}> nests at least {height[deepest.name]:,} rules deep; the limit is {MAX_NESTING:,}."
        report.error(deepest.position, message)
    report.raise_errors()

    used = reachable(grammar)
    warned = set()
    for rule in grammar.rules:
        if rule.name not in used and rule.position not in warned:
            warned.add(rule.position)  # a generated rule has the position of the user's rule that needed it
            report.warn(rule.position, f"<{rule.name}> is unreachable from <{grammar.start}>, so it is never used.")


def is_sound(grammar: Grammar) -> bool:
    """Tell whether each rule is defined once, and can finish."""
    return len(heights(grammar)) == len(grammar.rules)


def _causes(endless: list[Rule]) -> list[Rule]:
    """Leave out the rules that cannot finish only because they lead to others that cannot."""
    needs = {rule.name: {name for p in rule.productions for name in references(p)} for rule in endless}
    users = dict.fromkeys(needs, 0)
    for names in needs.values():
        for name in names & needs.keys():
            users[name] += 1
    unused = [name for name, count in users.items() if count == 0]
    while unused:
        for name in needs[unused.pop()] & needs.keys():
            users[name] -= 1
            if users[name] == 0:
                unused.append(name)
    return [rule for rule in endless if users[rule.name]]
