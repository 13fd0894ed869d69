"""Examples from a file, as JSON lines, CSV or PonyGE2's assignments, or from Python's lists."""

import ast
import csv
import io
import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from sgec.errors import DataError, counted
from sgec.files import BYTE_ORDER_MARK, encoding_of, open_bytes, plain_newlines
from sgec.synthesis.examples import Examples, Row, from_rows, numbered_row

MOST_BYTES = 256_000_000
_LIST_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\[\]]|[^\s,\[\]]+""")
_NUMBER = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]{0,400})(\.[0-9]*)?|(\.[0-9]+))([eE][+-]?[0-9]+)?")
_TRUTHS = {"true": True, "false": False}


def read_examples(given: Any, like: Examples | None = None) -> Examples:
    """`given` is a file, a DataFrame, or a list. Held-out examples must be `like` the training ones."""
    if isinstance(given, Examples):
        return given
    if not isinstance(given, str | os.PathLike):
        name = "test" if like else "examples"
        return from_rows(_python_rows(given, name), name, like)
    file = os.fspath(given)
    with open_bytes(file) as opened:
        data = opened.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise DataError(f"{file}: the file is larger than the limit of {MOST_BYTES:,} bytes.")
    text = plain_newlines(data.decode(encoding_of(data, file)).removeprefix(BYTE_ORDER_MARK))
    if re.match(r"\s*[{\[]", text):
        return from_rows(_json_rows(text, file), file, like)
    if re.search(r"^inval\s*=", text, re.MULTILINE):
        return from_rows(_ponyge2_rows(text, file), file, like)
    return from_rows(_csv_rows(text, file, like), file, like)


def _python_rows(given: Any, name: str) -> Iterator[Row]:
    """An example is a dict by column, or a row whose last item is the output. In a pair, a tuple is several values."""
    given = given.to_dict("records") if hasattr(given, "columns") else given
    if isinstance(given, Mapping) or not hasattr(given, "__iter__"):
        raise DataError(f"{name} is a file, or a list with an item for each example, such as [((2, 3), 5), ...].")
    for number, example in enumerate(given):
        place = f"{name}[{number}]"
        if isinstance(example, Mapping):
            yield place, {str(column): value for column, value in example.items()}
            continue
        if isinstance(example, str) or not hasattr(example, "__len__") or len(example) < 2:
            raise DataError(f"{place}: an example is a dict, or its inputs and then its output, as in ((2, 3), 5).")
        *inputs, output = example
        if len(inputs) == 1 and isinstance(inputs[0], tuple):
            inputs = list(inputs[0])
        yield place, numbered_row(inputs, output if isinstance(output, tuple) else [output])


def _json_rows(text: str, file: str) -> Iterator[Row]:
    """Objects, one after another or in one array."""
    decoder, gap = json.JSONDecoder(), re.compile(r"[\s,]*")
    line, done = 1, 0
    start = text.index("[") + 1 if text.lstrip().startswith("[") else 0
    end = len(text.rstrip().removesuffix("]")) if start else len(text)
    while (found := gap.match(text, start)) and (start := found.end()) < end:
        line, done = line + text.count("\n", done, start), start
        try:
            example, start = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise DataError(f"{file}:{line}: this is not JSON: {getattr(error, 'msg', error)}.") from None
        if not isinstance(example, dict):
            raise DataError(f'{file}:{line}: an example is an object, such as {{"input1": 2, "output1": 4}}.')
        yield f"{file}:{line}", example


def _ponyge2_rows(text: str, file: str) -> Iterator[Row]:
    """`inval` is a list of argument lists, and `outval` a list of result lists. The file is not run."""
    try:
        assignments = [node for node in ast.parse(text).body if isinstance(node, ast.Assign)]
        values = {ast.unparse(node.targets[0]): ast.literal_eval(node.value) for node in assignments}
    except (SyntaxError, ValueError, TypeError, RecursionError) as error:
        raise DataError(f"{file}:{getattr(error, 'lineno', 1)}: inval and outval must be plain Python lists.") from None
    inputs, outputs = values.get("inval"), values.get("outval")
    if not (isinstance(inputs, list) and isinstance(outputs, list) and len(inputs) == len(outputs)):
        raise DataError(f"{file}: inval and outval must be lists of the same length.")
    for number, (given, right) in enumerate(zip(inputs, outputs, strict=True), 1):
        if not (isinstance(given, list | tuple) and isinstance(right, list | tuple)):
            raise DataError(f"{file}, example {number}: each item of inval and of outval must be a list.")
        yield f"{file}, example {number}", numbered_row(given, right)


def _csv_rows(text: str, file: str, like: Examples | None) -> Iterator[Row]:
    header_line = text.lstrip().partition("\n")[0]
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=max(",\t;", key=header_line.count))
    try:
        lines = [(reader.line_num, cells) for cells in reader if cells]
    except csv.Error as error:
        raise DataError(f"{file}:{reader.line_num}: {error}.") from None
    if not lines:
        return
    names = [name.strip() for name in lines.pop(0)[1]]
    if len(set(names)) < len(names) or not all(isinstance(_cell_value(name), str) for name in names):
        raise DataError(f"{file}:1: the first line must give each column a name of its own, as in input1,output1.")
    for line, cells in lines:
        if len(cells) != len(names):
            raise DataError(f"{file}:{line}: expected {counted(len(names), 'cell')}, not {len(cells)}.")
    is_psb = "input1" in names and not any("\n" in cell for _, cells in lines for cell in cells)
    columns = []
    for at, name in enumerate(names):
        cells = [cells[at] for _, cells in lines]
        values = list(map(_cell_value, cells))
        strings = sum(isinstance(value, str) for value in values)
        if like.types.get(name) == "str" if like else 2 * strings > len(cells):
            values = [cell.replace("\\n", "\n") for cell in cells] if is_psb else cells  # PSB escapes line ends alone
        columns.append(values)
    for (line, _), *values in zip(lines, *columns, strict=True):
        yield f"{file}:{line}", dict(zip(names, values, strict=True))


def _cell_value(cell: str) -> Any:
    """Return the number, bool or list that a cell spells, or else the cell. A list's commas are optional."""
    word = cell.strip()
    if number := _NUMBER.fullmatch(word):
        return float(word) if any(number.groups()) else int(word)
    if word.lower() in _TRUTHS:
        return _TRUTHS[word.lower()]
    if not (word.startswith("[") and word.endswith("]")):
        return cell
    tokens = (
        token if token == "[" else f"{token.title() if token.lower() in _TRUTHS else token},"
        for token in _LIST_TOKEN.findall(word)
    )
    try:
        (value,) = ast.literal_eval("".join(tokens).replace("\n", "\\n"))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return cell
    return value
