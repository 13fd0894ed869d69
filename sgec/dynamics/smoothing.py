"""States without their noise, and their slopes, from a polynomial through the rows around each row."""

from dataclasses import dataclass, replace

import numpy as np

from sgec.dynamics.observations import Array, Observations

# The windows, in rows, and degrees that are tried. The first suit exact data.
_SMOOTHERS = ((7, 5), (9, 5), (7, 3), (13, 4), (11, 2), (21, 4), (21, 2), (41, 4), (41, 2), (81, 3), (161, 3))
_SMALL_VALUES = (0.01, 0.03, 0.1, 0.3, 1e3)  # shares of a state's size, below which its noise no longer shrinks with it
_NOISELESS = 1e-3  # of a state's size: with less noise than this, its kind cannot be told from the smoother's error
_BLOCK = 4096  # rows at a time


@dataclass(frozen=True, eq=False)
class Smoothed:
    """Each array is rows by states."""

    values: Array
    slopes: Array
    doubts: Array  # how far the two best smoothers disagree on a slope
    deviations: Array  # of the noise, but for one factor for each state
    is_relative: bool  # whether some state's noise grows with its size


def smooth(data: Observations) -> Smoothed:
    """Choose the smoother for each state that best predicts rows that it has not seen."""
    tried = np.array([local_fits(data, data.states, window, degree) for window, degree in _SMOOTHERS])
    values, slopes, misses = tried.swapaxes(0, 1)
    states = np.arange(data.states.shape[1])
    best, second = np.argsort(np.abs(misses).mean(axis=1), axis=0, kind="stable")[:2]
    values, misses = values[best, :, states].T, misses[best, :, states].T
    slopes, others = slopes[best, :, states].T, slopes[second, :, states].T
    deviations = np.column_stack([_deviations(values[:, at], misses[:, at]) for at in states])
    is_relative = bool((deviations.max(axis=0) > 2 * deviations.min(axis=0)).any())
    return Smoothed(values, slopes, np.abs(slopes - others), deviations, is_relative)


def resmoothed(smoothed: Smoothed, data: Observations, solution: Array) -> Smoothed:
    """Take a system's solution for the smoothed values. It follows a spike that a polynomial rounds off."""
    misses = data.states - solution
    deviations = [_deviations(values, own) for values, own in zip(solution.T, misses.T, strict=True)]
    return replace(smoothed, values=solution, deviations=np.column_stack(deviations))


def size_of(values: Array) -> Array:
    """Return the root mean square of each column, or 1 where that is 0."""
    size = np.sqrt(np.mean(values**2, axis=0))
    return np.where(size > 0, size, 1.0)


def _deviations(values: Array, misses: Array) -> Array:
    size = size_of(values)
    if np.median(np.abs(misses / np.hypot(values, _SMALL_VALUES[0] * size))) < _NOISELESS:
        return np.full(len(values), size)
    shapes = [np.hypot(values, small * size) for small in _SMALL_VALUES]
    likeliest = min(shapes, key=lambda shape: np.log(shape).mean() + np.log(np.abs(misses / shape).mean()))
    return likeliest * size / size_of(likeliest)


def local_fits(data: Observations, columns: Array, window: int, degree: int) -> Array:
    """Return the fitted values, their slopes, and each row's distance from a fit to the others alone."""
    result = np.empty((3, *columns.shape))
    for rows in data.trajectories:
        width = min(window, rows.stop - rows.start)
        powers = np.arange(min(degree, width - 2) + 1)
        for first in range(rows.start, rows.stop, _BLOCK):
            here = np.arange(first, min(first + _BLOCK, rows.stop))
            near = np.clip(here - width // 2, rows.start, rows.stop - width)[:, None] + np.arange(width)
            offsets = data.times[near] - data.times[here, None]
            reach = np.abs(offsets).max(axis=1, keepdims=True)
            offsets /= reach
            roots = np.sqrt(1 - 0.9 * offsets**2)  # of the rows' weights, which fall towards the window's edge
            design = roots[:, :, None] * offsets[:, :, None] ** powers
            solver = np.linalg.pinv(design)[:, :2] * roots[:, None]
            values, slopes = (solver @ columns[near]).swapaxes(0, 1)
            own_share = solver[:, 0][near == here[:, None]]
            misses = (columns[here] - values) / np.maximum(1 - own_share, 1e-9)[:, None]
            result[:, here] = values, slopes / reach, misses
    return result


def input_cubics(data: Observations) -> Array:
    """Return each known input between a row and the next as a cubic in the time since the row: rows by inputs by 4.

    An input that mostly stays as it was is held until the next row. Any other is taken to be smooth.
    """
    values = data.inputs
    if not values.size:
        return np.zeros((*values.shape, 4))
    slopes = local_fits(data, values, *_SMOOTHERS[0])[1]
    spans = np.diff(data.times, append=np.inf)[:, None]
    spans[np.array(data.starts) - 1] = np.inf
    rise, next_slopes = (np.roll(values, -1, axis=0) - values) / spans, np.roll(slopes, -1, axis=0)
    higher = slopes, (3 * rise - 2 * slopes - next_slopes) / spans, (slopes + next_slopes - 2 * rise) / spans**2
    is_held = np.mean(values[1:] == values[:-1], axis=0) > 0.5
    return np.stack([values, *(np.where(is_held, 0.0, each) for each in higher)], axis=2)
