"""Small tasks on numbers, lists and strings, each as a function and the kinds of its arguments."""

import math
from collections.abc import Callable
from itertools import accumulate, pairwise
from random import Random
from string import ascii_letters, ascii_lowercase, digits
from typing import Any

TRAINING_CASES, TEST_CASES = 100, 1000


def _word(random: Random, letters: str = ascii_lowercase) -> str:
    return "".join(random.choices(letters, k=random.randint(1, 8)))


def _numbers(random: Random, least: int = 0) -> list[int]:
    return [random.randint(-30, 30) for _ in range(random.randint(least, 12))]


def _mirrored(random: Random) -> str:
    half = _word(random, "abcd")
    return half + random.choice([half[::-1], half[-2::-1], _word(random, "abcd")])


DRAWS: dict[str, Callable[[Random], Any]] = {
    "small": lambda random: random.randint(1, 12),
    "number": lambda random: random.randint(2, 300),
    "large": lambda random: random.randint(0, 10 ** random.randint(1, 7)),
    "real": lambda random: round(random.uniform(-50, 50), 2),
    "list": _numbers,
    "long list": lambda random: _numbers(random, 2),
    "often sorted": lambda random: random.choice([sorted, list])(_numbers(random, 1)),
    "reals": lambda random: [round(random.uniform(-50, 50), 2) for _ in range(random.randint(1, 10))],
    "table": lambda random: [_numbers(random, 1)[:4] for _ in range(random.randint(0, 4))],
    "word": _word,
    "often mirrored": _mirrored,
    "words": lambda random: [_word(random) for _ in range(random.randint(0, 6))],
    "sentence": lambda random: " ".join(_word(random) for _ in range(random.randint(1, 6))),
    "text": lambda random: "".join(random.choices(ascii_letters + digits + "    ,.!", k=random.randint(0, 25))),
    "address": lambda random: f"{_word(random)}@{_word(random)}.{random.choice(['org', 'net'])}",
}

TASKS: dict[str, tuple[Callable[..., Any], list[str]]] = {
    "digit-sum": (lambda n: sum(map(int, str(n))), ["large"]),
    "factorial": (math.factorial, ["small"]),
    "is-prime": (lambda n: all(n % d for d in range(2, n)), ["number"]),
    "divisors": (lambda n: [d for d in range(1, n + 1) if n % d == 0], ["number"]),
    "fizz-buzz": (lambda n: "Fizz" * (n % 3 == 0) + "Buzz" * (n % 5 == 0) or str(n), ["number"]),
    "fahrenheit": (lambda celsius: celsius * 1.8 + 32, ["real"]),
    "sum-of-evens": (lambda xs: sum(x for x in xs if x % 2 == 0), ["list"]),
    "second-largest": (lambda xs: sorted(xs)[-2], ["long list"]),
    "spread": (lambda xs: max(xs) - min(xs), ["long list"]),
    "index-of-largest": (lambda xs: xs.index(max(xs)), ["long list"]),
    "differences": (lambda xs: [b - a for a, b in pairwise(xs)], ["long list"]),
    "running-maximum": (lambda xs: list(accumulate(xs, max)), ["list"]),
    "is-sorted": (lambda xs: xs == sorted(xs), ["often sorted"]),
    "rotate": (lambda xs: xs[1:] + xs[:1], ["list"]),
    "clamp": (lambda xs, top: [min(max(x, 0), top) for x in xs], ["list", "small"]),
    "count-above": (lambda xs, least: sum(x > least for x in xs), ["list", "small"]),
    "dot-product": (lambda xs, ys: sum(x * y for x, y in zip(xs, ys, strict=False)), ["list", "list"]),
    "common-items": (lambda xs, ys: [x for x in xs if x in ys], ["list", "list"]),
    "mean": (lambda xs: sum(xs) / len(xs), ["reals"]),
    "row-sums": (lambda rows: [sum(row) for row in rows], ["table"]),
    "count-vowels": (lambda text: sum(c in "aeiou" for c in text), ["sentence"]),
    "drop-vowels": (lambda text: "".join(c for c in text if c not in "aeiou"), ["sentence"]),
    "palindrome": (lambda text: text == text[::-1], ["often mirrored"]),
    "reverse-words": (lambda text: " ".join(text.split()[::-1]), ["sentence"]),
    "reverse-each-word": (lambda text: " ".join(word[::-1] for word in text.split()), ["sentence"]),
    "longest-word": (lambda text: max(text.split(), key=len), ["sentence"]),
    "keep-digits": (lambda text: "".join(filter(str.isdigit, text)), ["text"]),
    "count-capitals": (lambda text: sum(map(str.isupper, text)), ["text"]),
    "shift-letters": (lambda text: "".join(chr((ord(c) - 94) % 26 + 97) for c in text), ["word"]),
    "greeting": (lambda name: f"Hello, {name.capitalize()}!", ["word"]),
    "host": (lambda address: address.split("@")[1], ["address"]),
    "long-words": (lambda words: [word for word in words if len(word) > 4], ["words"]),
}


def examples_of(name: str) -> tuple[list[Any], list[Any]]:
    """Return a task's training and test examples."""
    function, kinds = TASKS[name]
    random = Random(name)
    inputs = [tuple(DRAWS[kind](random) for kind in kinds) for _ in range(TRAINING_CASES + TEST_CASES)]
    examples = [(given, function(*given)) for given in inputs]
    return examples[:TRAINING_CASES], examples[TRAINING_CASES:]
