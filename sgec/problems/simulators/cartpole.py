"""Keep a pole upright on a cart for 500 steps (Barto, Sutton and Anderson, 1983). The error is the steps lost."""

import math
from collections.abc import Callable

import numpy as np

import sgec

GRAVITY, FORCE, SECONDS = 9.8, 10.0, 0.02
CART_MASS, POLE_MASS, HALF_LENGTH = 1.0, 0.1, 0.5
MASS, MOMENT = CART_MASS + POLE_MASS, POLE_MASS * HALF_LENGTH
MOST_POSITION, MOST_ANGLE, STEPS = 2.4, math.radians(12), 500
STARTS = np.random.default_rng(0).uniform(-0.05, 0.05, (300, 4))


def step(position: float, speed: float, angle: float, spin: float, force: float) -> tuple[float, ...]:
    sine, cosine = math.sin(angle), math.cos(angle)
    thrust = (force + MOMENT * spin * spin * sine) / MASS
    turning = (GRAVITY * sine - cosine * thrust) / (HALF_LENGTH * (4 / 3 - POLE_MASS * cosine * cosine / MASS))
    acceleration = thrust - MOMENT * turning * cosine / MASS
    return position + SECONDS * speed, speed + SECONDS * acceleration, angle + SECONDS * spin, spin + SECONDS * turning


@sgec.simulation(inputs=["position", "speed", "angle", "spin"], cases=200, test_cases=100, goal=0, hopeless=1)
def balance(program: Callable, case: int) -> int:
    """A positive output pushes the cart to the right."""
    position, speed, angle, spin = [float(value) for value in STARTS[case]]
    for done in range(1, STEPS):
        force = FORCE if program(position, speed, angle, spin) > 0 else -FORCE
        position, speed, angle, spin = step(position, speed, angle, spin, force)
        if abs(position) > MOST_POSITION or abs(angle) > MOST_ANGLE:
            return STEPS - done
    return 0
