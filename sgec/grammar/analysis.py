"""Facts about a grammar's structure."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from graphlib import TopologicalSorter

from sgec.grammar.model import Grammar, references


def children(grammar: Grammar) -> dict[str, list[str]]:
    """Return the distinct rules that each rule refers to, in order of first mention."""
    return {
        rule.name: list(dict.fromkeys(name for production in rule.productions for name in references(production)))
        for rule in grammar.rules
    }


def reachable(grammar: Grammar) -> set[str]:
    graph = children(grammar)
    found, pending = {grammar.start}, [grammar.start]
    while pending:
        fresh = [name for name in graph.get(pending.pop(), ()) if name not in found]
        found.update(fresh)
        pending += fresh
    return found


def heights(grammar: Grammar, within: Collection[str] | None = None) -> dict[str, int]:
    """Return the least height of each rule that can finish; text alone has height 1.

    With `within`, the other rules count as text.
    """
    # Knuth's generalisation of Dijkstra's algorithm: settle the lowest rule, then those that waited for it.
    rules = grammar.rules if within is None else [grammar.by_name[name] for name in within]
    options = [
        (rule.name, needs)
        for rule in rules
        for needs in {tuple(n for n in references(p) if within is None or n in within) for p in rule.productions}
    ]
    waiting = [len(needs) for _, needs in options]
    users = defaultdict(list)
    for index, (_, needs) in enumerate(options):
        for name in needs:
            users[name].append(index)
    ready = sorted((1, name) for name, needs in options if not needs)
    least: dict[str, int] = {}
    while ready:
        height, name = heapq.heappop(ready)
        if name not in least:
            least[name] = height
            for index in users[name]:
                waiting[index] -= 1
                if not waiting[index]:
                    heapq.heappush(ready, (1 + height, options[index][0]))
    return least


@lru_cache(maxsize=32)
def height_within(grammar: Grammar, steps: int, most: int) -> int:
    """Return the greatest height, up to `most`, at which no tree has more than `steps` productions."""
    options = {rule.name: {tuple(references(p)) for p in rule.productions} for rule in grammar.rules}
    largest: dict[str, int] = {}
    for height in range(most):
        sizes = {
            name: [1 + sum(map(largest.__getitem__, below)) for below in each if largest.keys() >= set(below)]
            for name, each in options.items()
        }
        grown = {name: min(max(each), steps + 1) for name, each in sizes.items() if each}
        if grown.get(grammar.start, 0) > steps:
            return height
        if grown == largest:
            break
        largest = grown
    return most


def endless(grammar: Grammar) -> set[str]:
    """Return the rules that have infinitely many derivations."""
    graph = children(grammar)
    found = set(cycles(grammar))
    for name in finishing_order(graph, graph):
        if not found.isdisjoint(graph[name]):
            found.add(name)
    return found


def finishing_order(graph: dict[str, list[str]], roots: Iterable[str]) -> list[str]:
    """Return the nodes as a depth-first walk leaves them. An arc to any but an earlier node closes a cycle."""
    order, entered = [], set()
    stack = [("", iter(roots))]
    while stack:
        child = next((name for name in stack[-1][1] if name not in entered), None)
        if child is None:
            order.append(stack.pop()[0])
        else:
            entered.add(child)
            stack.append((child, iter(graph[child])))
    return order[:-1]


def cycles(grammar: Grammar) -> dict[str, frozenset[str]]:
    """Map each recursive rule to its strongly connected component."""
    graph = children(grammar)
    parents = defaultdict(list)
    for name, below in graph.items():
        for child in below:
            parents[child].append(name)
    components: dict[str, frozenset[str]] = {}
    placed = set()
    for root in reversed(finishing_order(graph, graph)):
        if root not in placed:
            placed.add(root)
            members = [root]
            for member in members:
                fresh = [name for name in parents[member] if name not in placed]
                placed.update(fresh)
                members += fresh
            if len(members) > 1 or root in graph[root]:
                components.update(dict.fromkeys(members, frozenset(members)))
    return components


def count_derivations(grammar: Grammar, cap: int = 10**1000) -> int:
    """Count the derivations of a grammar without recursion, up to a cap."""
    counts: dict[str, int] = {}
    for name in TopologicalSorter(children(grammar)).static_order():
        total = 0
        for production in grammar.by_name[name].productions:
            product = 1
            for child in references(production):
                product = min(cap, product * counts[child])
            total += product
        counts[name] = min(cap, total)
    return counts[grammar.start]
