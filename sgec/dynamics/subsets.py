"""The few groups of columns that best explain a target, by a beam search on their products.

A group is a term: the column of its weight, and one for each of its inner constants.
"""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from sgec.dynamics.observations import Array

_BEAM, _MOVES = 64, 256  # sets that are kept, and the moves that they are picked from: several give one set
_DEPENDENT = 1e-10  # a column of length 1 adds nothing once less than this is left of its square


def best_subsets(
    columns: Array,
    target: Array,
    groups: Sequence[Sequence[int]],
    prices: Array,
    most: int,
    favoured: Collection[int],
    least_squares: float,
) -> list[tuple[float, tuple[int, ...]]]:
    """Return sets of up to `most` groups, each with its nats, cheapest first.

    The nats are the groups' prices plus those for the residuals, whose squares count as at least `least_squares` in
    all. Every set of `favoured` groups stays in the beam.
    """
    rows = len(target)
    unit = np.column_stack([columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-300), np.zeros(rows)])
    products, with_target = unit.T @ unit, unit.T @ target
    members = np.full((len(groups), max(map(len, groups))), -1)  # a short group is filled with the column of zeros
    for at, group in enumerate(groups):
        members[at, : len(group)] = group

    # Each set in the beam has the rows of its Cholesky factor, and what is left of the target's products.
    sets: list[tuple[int, ...]] = [()]
    factors, left = np.zeros((1, 0, len(products))), with_target[None]
    squares, spent = np.array([target @ target]), np.zeros(1)
    found = [(rows / 2 * float(np.log(squares[0] + least_squares)), sets[0])]
    for _ in range(min(most, len(groups))):
        new_squares = np.maximum(squares[:, None] - _gains(products, factors, left, members), 0)
        nats = rows / 2 * np.log(new_squares + least_squares) + spent[:, None] + prices
        moves = _chosen_moves(nats, sets, favoured)
        if not moves:
            break
        sets = list(moves)
        parents, added = np.array(list(moves.values())).T
        found += zip(nats[parents, added].tolist(), sets, strict=True)
        squares, spent = new_squares[parents, added], spent[parents] + prices[added]
        factors, left = _extended(products, factors[parents], left[parents], members[added])
    return sorted(found)


def _gains(products: Array, factors: Array, left: Array, members: NDArray[np.intp]) -> Array:
    """Return how far each group would lower each set's sum of squares: sets by groups."""
    width = members.shape[1]
    own = [factors[:, :, column] for column in members.T]
    inner = {
        (i, j): products[members[:, i], members[:, j]] - np.einsum("skg,skg->sg", own[i], own[j])
        for i in range(width)
        for j in range(i, width)
    }
    right = [left[:, column] for column in members.T]
    gains = np.zeros_like(right[0])
    for i in range(width):
        inverse = 1 / np.where(inner[i, i] > _DEPENDENT, inner[i, i], np.inf)
        gains += right[i] ** 2 * inverse
        for j in range(i + 1, width):
            right[j] = right[j] - inner[i, j] * inverse * right[i]
            for k in range(j, width):
                inner[j, k] = inner[j, k] - inner[i, j] * inverse * inner[i, k]
    return gains


def _chosen_moves(
    nats: Array, sets: list[tuple[int, ...]], favoured: Collection[int]
) -> dict[tuple[int, ...], tuple[int, int]]:
    """Return the next beam's sets, each with the set that it grew from and the group that it gained."""
    within = [at for at, old in enumerate(sets) if all(group in favoured for group in old)]
    kept = [(at, group) for at in within for group in favoured if group > max(sets[at], default=-1)]
    flat, count = nats.ravel(), min(nats.size, _MOVES)
    cheapest = np.flatnonzero(flat <= np.partition(flat, count - 1)[count - 1])
    cheapest = cheapest[np.argsort(flat[cheapest], kind="stable")[:count]]
    moves: dict[tuple[int, ...], tuple[int, int]] = {}
    for parent, group in [*kept[:_BEAM], *(divmod(place, nats.shape[1]) for place in cheapest.tolist())]:
        if group not in sets[parent] and len(moves) < _BEAM + min(len(kept), _BEAM):
            moves.setdefault(tuple(sorted((*sets[parent], group))), (parent, group))
    return moves


def _extended(products: Array, factors: Array, left: Array, added: NDArray[np.intp]) -> tuple[Array, Array]:
    each = np.arange(len(added))
    for column in added.T:
        if (column >= 0).any():
            row = products[column] - (factors[each, :, column][:, None] @ factors)[:, 0]
            root = np.sqrt(np.where(row[each, column] > _DEPENDENT, row[each, column], np.inf))[:, None]
            row /= root
            left = left - row * (left[each, column][:, None] / root)
            factors = np.concatenate([factors, row[:, None]], axis=1)
    return factors, left
