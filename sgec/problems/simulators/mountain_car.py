"""Rock a weak car out of a valley (Moore, 1990). The error is the steps taken, up to 200."""

import math
from collections.abc import Callable

import numpy as np

import sgec

FORCE, GRAVITY, MOST_SPEED = 0.001, 0.0025, 0.07
LEFT_WALL, FLAG, RIGHT_WALL, STEPS = -1.2, 0.5, 0.6, 200
# Every start lies between -0.6 and -0.4. Steps of the golden ratio spread any run of cases evenly over that range.
STARTS = -0.6 + 0.2 * (np.arange(140) * (math.sqrt(5) - 1) / 2 % 1)


def step(position: float, speed: float, push: int) -> tuple[float, float]:
    speed = min(max(speed + (push * FORCE - GRAVITY * math.cos(3 * position)), -MOST_SPEED), MOST_SPEED)
    position = min(max(position + speed, LEFT_WALL), RIGHT_WALL)
    return position, 0.0 if position == LEFT_WALL and speed < 0 else speed


@sgec.simulation(inputs=["position", "speed"], cases=40, test_cases=100, hopeless=130)
def drive(program: Callable, case: int) -> int:
    """A positive output drives to the right, and any other to the left."""
    position, speed = float(STARTS[case]), 0.0
    for done in range(1, STEPS):
        position, speed = step(position, speed, 1 if program(position, speed) > 0 else -1)
        if position >= FLAG and speed >= 0:
            return done
    return STEPS
