"""A model's formulas in other languages."""

from collections.abc import Callable, Sequence
from typing import Any

from sgec import export
from sgec.data.schema import Schema
from sgec.export.source import c_source, program_source, python_source
from sgec.expressions.binding import identifiers
from sgec.expressions.formula import Formula
from sgec.models.output import Output


def program(schema: Schema, outputs: Sequence[Output]) -> str:
    notes = _notes(schema, "# {}\n")
    if _is_one_function(outputs):
        return notes + program_source(_formulas(outputs), schema.names, _classes(outputs))
    arguments = ", ".join(identifiers(schema.names))
    stem = "target_"
    while any(name.startswith(stem) for name in identifiers(schema.names)):
        stem += "_"
    source = _each(schema, outputs, stem, _named_program)
    calls = "".join(f"        {stem}{at}({arguments}),\n" for at in range(len(outputs)))
    return f"{notes}{source}\n\ndef program({arguments}):\n    return (\n{calls}    )\n"


def python(schema: Schema, outputs: Sequence[Output], name: str) -> str:
    notes = _notes(schema, "# {}\n")
    if _is_one_function(outputs):
        return notes + python_source(_formulas(outputs), schema.names, name, _classes(outputs))
    source = _each(schema, outputs, f"{name}_target_", python_source)
    calls = ", ".join(f"{name}_target_{at}(x)" for at in range(len(outputs)))
    return f"{notes}{source}\n\ndef {name}(x):\n    return np.array([{calls}], object).T\n"


def c(schema: Schema, outputs: Sequence[Output], name: str) -> str:
    notes = _notes(schema, "/* {} */\n")
    if _is_one_function(outputs):
        return notes + c_source(_formulas(outputs), schema.names, name, _classes(outputs))
    source = _each(schema, outputs, f"{name}_target_", c_source)
    calls = "".join(f"    y[{at}] = {name}_target_{at}(x);\n" for at in range(len(outputs)))
    return f"{notes}{source}\nvoid {name}(const double *x, double *y) {{\n{calls}}}\n"


def sympy(schema: Schema, outputs: Sequence[Output], original_names: bool) -> list[Any]:
    return [
        export.to_sympy(formula, schema.names, original_names=original_names)
        for _, formula in labelled_formulas(outputs)
    ]


def latex(schema: Schema, outputs: Sequence[Output], digits: int | None) -> str:
    equations = [
        export.to_latex(formula, schema.names, digits=digits, name=label)
        for label, formula in labelled_formulas(outputs)
    ]
    if len(equations) == 1:
        return equations[0]
    return "\\begin{aligned}\n" + " \\\\\n".join(f"&{equation}" for equation in equations) + "\n\\end{aligned}"


def labelled_formulas(outputs: Sequence[Output]) -> list[tuple[str, Formula]]:
    """Return each formula as it is printed, with a name for what it gives."""
    found: list[tuple[str, Formula]] = []
    for output in outputs:
        formulas = output.chosen.formulas
        if output.classes and not output.class_values and not formulas[0].is_logic:
            stem = "score" if len(outputs) == 1 else output.name
            labels = [f"{stem}_{label}" for label in output.classes[-len(formulas) :]]
        else:
            labels = [output.name]
        found += zip(labels, formulas, strict=True)
    return found


def _is_one_function(outputs: Sequence[Output]) -> bool:
    return len(outputs) == 1 or not any(_classes([output]) for output in outputs)


def _formulas(outputs: Sequence[Output]) -> list[Formula]:
    return [formula for output in outputs for formula in output.score_formulas]


def _classes(outputs: Sequence[Output]) -> list[Any] | None:
    """A truth table's 0 and 1 are its formula's own values."""
    output = outputs[0]
    is_plain_truth = output.chosen.formulas[0].is_logic and output.classes == (0, 1)
    return None if is_plain_truth else list(output.classes) or None


def _named_program(formulas: Sequence[Formula], names: Sequence[str], name: str, classes: Any) -> str:
    return program_source(formulas, names, classes, name=name)


def _each(schema: Schema, outputs: Sequence[Output], stem: str, write: Callable[..., str]) -> str:
    """Join a function for each output. Each source starts with the same import, which is kept once."""
    first, *others = [
        write(output.score_formulas, schema.names, f"{stem}{at}", _classes([output]))
        for at, output in enumerate(outputs)
    ]
    return first + "".join(source.partition("\n")[2] for source in others)


def _notes(schema: Schema, comment: str) -> str:
    named = zip(identifiers(schema.names), schema.inputs, strict=True)
    return "".join(
        comment.format(f"{name} is a number: the days since {variable.origin}.")
        for name, variable in named
        if variable.origin
    )
