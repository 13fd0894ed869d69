"""The errors of a program's result on an example: one for each output, of a kind that suits its type."""

from typing import Any

from sgec.domains.programs.evaluator import Judge
from sgec.synthesis.examples import Examples

TOLERANCE = 1e-4  # for floats, as in PSB
_RELATIVE_TOLERANCE = 1e-3  # of a column's largest value, where that is less


def default_judge(examples: Examples) -> Judge:
    """Numbers are judged by their distance, strings by their edit distance, and lists item by item."""
    numbers = range(len(examples.output_types))
    tolerances = [_tolerance(examples, number) for number in numbers]
    answers, rights = [f"answer{number}" for number in numbers], [f"right{number}" for number in numbers]
    errors = []
    for kind, answer, right, tolerance in zip(examples.output_types, answers, rights, tolerances, strict=True):
        if kind in ("int", "float", "bool"):
            errors.append(f"sgec.abs({answer} - {right})")
        else:
            errors.append(f"sgec.distance({answer}, {right}, {tolerance!r})")
    if len(errors) == 1:
        text = f"def judge(answer0, right0): return {errors[0]}"
    else:  # adding a tuple fails for a list or a string
        text = f"def judge(result, {', '.join(rights)}): {', '.join(answers)} = result + (); return {', '.join(errors)}"
    return Judge(text, 1 + len(rights), tuple(tolerances))


def _tolerance(examples: Examples, column: int) -> float:
    if "float" not in examples.output_types[column]:
        return 0.0
    return min(TOLERANCE, _RELATIVE_TOLERANCE * _magnitude([outputs[column] for outputs in examples.outputs]))


def _magnitude(value: Any) -> float:
    return max(map(_magnitude, value), default=0.0) if isinstance(value, list) else float(abs(value))
