"""Evolve a program for the greatest common divisor. Many candidates never return, so give a time limit:

sgec run gcd.bnf --fitness gcd.py:wrong_answers --goal 0 --time-limit 0.01 --workers 2 --population 100
"""

import math

CASES = [(12, 18), (35, 14), (9, 28), (100, 75), (7, 7), (21, 6), (13, 8), (48, 180), (5, 40), (81, 27), (34, 55)]


def wrong_answers(program: str) -> int:
    names = {}
    exec(program, names)
    wrong = 0
    for a, b in CASES:
        try:
            wrong += names["gcd"](a, b) != math.gcd(a, b)
        except ZeroDivisionError:
            wrong += 1
    return wrong
