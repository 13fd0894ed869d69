"""The best tree in lark's forest of all the parses of a text. The forest may have cycles."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator

from lark.parsers.earley_forest import PackedNode, SymbolNode

Cost = tuple[int, int, int]  # flaws, height, size


def best_tree(root: SymbolNode, is_flaw: Callable[[PackedNode], bool]) -> Iterator[PackedNode]:
    """Yield, in leftmost order, the rule uses of the tree with the fewest flaws and then the least height."""
    choice = _choose(root, is_flaw)
    stack = [root]
    while stack:
        node = stack.pop()
        way = choice[id(node)]
        if not node.is_intermediate:
            yield way
        stack += reversed(_parts(way))


def _parts(way: PackedNode) -> list[SymbolNode]:
    return [part for part in (way.left, way.right) if isinstance(part, SymbolNode)]


def _choose(root: SymbolNode, is_flaw: Callable[[PackedNode], bool]) -> dict[int, PackedNode]:
    """Knuth's extension of Dijkstra's algorithm: settle the cheapest node first, so that no cycle is taken."""
    ways: list[tuple[SymbolNode, PackedNode, list[int]]] = []
    users: defaultdict[int, list[int]] = defaultdict(list)
    stack, seen = [root], {id(root)}
    while stack:
        node = stack.pop()
        for way in node:
            parts = _parts(way)
            for part in parts:
                users[id(part)].append(len(ways))
                if id(part) not in seen:
                    seen.add(id(part))
                    stack.append(part)
            ways.append((node, way, [id(part) for part in parts]))

    costs: dict[int, Cost] = {}
    choice: dict[int, PackedNode] = {}
    ready: list[tuple[Cost, int]] = []

    def offer(index: int) -> None:
        node, way, parts = ways[index]
        flaws = height = size = 0
        for part in parts:
            cost = costs[part]
            flaws, height, size = flaws + cost[0], max(height, cost[1]), size + cost[2]
        # Rules without an alias only stand for blanks and line ends: they add no level.
        step = 0 if node.is_intermediate or way.rule.alias is None else 1
        heapq.heappush(ready, ((flaws + (not parts and is_flaw(way)), height + step, size + step), index))

    waiting = [len(parts) for _, _, parts in ways]
    for index, count in enumerate(waiting):
        if not count:
            offer(index)
    while id(root) not in choice:
        cost, index = heapq.heappop(ready)
        node, way, _ = ways[index]
        if id(node) in choice:
            continue
        costs[id(node)], choice[id(node)] = cost, way
        for user in users[id(node)]:
            waiting[user] -= 1
            if not waiting[user] and id(ways[user][0]) not in choice:
                offer(user)
    return choice
