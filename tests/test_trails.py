"""Reading the ant's trails."""

import random
from importlib.resources import files

import pytest

from sgec.data.trails import parse_trail, read_trail
from sgec.errors import DataError

CLEAN = ".##.\n....\n#..#\n"


def test_santa_fe():
    trail = read_trail(files("sgec.grammars") / "santafe.trail")
    assert (trail.food.shape, trail.food.sum(), trail.start) == ((32, 32), 89, (0, 0))
    assert trail.food[24].nonzero()[0].tolist() == [3, 4, 7, 8, 9, 10, 11, 16]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", " \r\n") + "\n\n",
        CLEAN.replace("\n", "\n\n"),
        ".##.\n....\n#. .#",
        ".##.\n. ..\n#..#",
        ".##.\n….\n#..#",
        " ## \n    \n#  #",
        "A trail\n# by me\n\n" + CLEAN,
        "0110\n0000\n1001",
        "0 1 1 0\n0 0 0 0\n1 0 0 1",
        "0,1,1,0\n0,0,0,0\n1,0,0,1",
        "4 3\n" + CLEAN,
        "3 4\n" + CLEAN,
        "4 3\n ##\n\n#. #\n",
    ],
)
def test_forms(text):
    trail = parse_trail(text)
    assert trail.food.astype(int).tolist() == [[0, 1, 1, 0], [0, 0, 0, 0], [1, 0, 0, 1]]
    assert trail.start == (0, 0)


def test_start():
    assert parse_trail("#..\n. .S").start == (1, 2)


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "no food"),
        ("S..\n...", "no food"),
        ("#..\n.o.", ":2:2: 'o' is not a cell"),
        ("#S.\n..S", ":2:3: a second start"),
        ("#..\n..\n...", ":2:1: this row has 2 cells and others have 3"),
        ("2 2\n#.\n..\n..", ":4:1: .*more rows"),
        ("2 2\n#..", ":2:1: .*does not fit"),
        ("99999 99999\n#", "limit"),
        pytest.param("#\n" * 9000, "limit", id="tall"),
    ],
)
def test_errors(text, message):
    with pytest.raises(DataError, match=message):
        parse_trail(text)


def test_any_text_gives_a_trail_or_a_data_error():
    rng = random.Random(6)
    for _ in range(3000):
        try:
            trail = parse_trail("".join(rng.choices([*"##..S01 \t,\n\n\r", "3 2\n", "ab", "é"], k=rng.randint(0, 12))))
        except DataError:
            continue
        assert trail.food.any() and all(at < side for at, side in zip(trail.start, trail.food.shape, strict=True))
