"""The model of a table. docs/models.md describes its file."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sgec.data.schema import Schema
from sgec.data.tables import read_inputs
from sgec.errors import DataError, SettingsError, counted
from sgec.files import FilePath, open_bytes
from sgec.models import exporting
from sgec.models.output import Output

FORMAT, VERSION = "sgec model", 1
MODEL_FILE = "model.json"  # in a run's folder


@dataclass(frozen=True, repr=False)
class Model:
    """How a table's columns are read, and the formulas for each of its targets."""

    schema: Schema
    outputs: tuple[Output, ...]

    @property
    def formulas(self) -> list[str]:
        """The formulas as printed: one for each target, or for each class of a target that has more than two."""
        return [formula.text for output in self.outputs for formula in output.chosen.formulas]

    def __repr__(self) -> str:
        return f"Model({', '.join(map(repr, self.formulas))})"

    def pick(self, index: int | Sequence[int]) -> Self:
        """Return the model with another row of the front; for several targets, give a row for each."""
        indices = list(index) if isinstance(index, Sequence) else [index] * len(self.outputs)
        if len(indices) != len(self.outputs):
            raise SettingsError(f"The model has {counted(len(self.outputs), 'target')}: pick a row for each.")
        return replace(self, outputs=tuple(output.pick(at) for output, at in zip(self.outputs, indices, strict=True)))

    def read(self, data: Any, first_row: str | None = None) -> tuple[NDArray[Any], str | None]:
        """Return a table's inputs as numbers, and a message on its first missing cell. Unused ones may be absent."""
        used = set().union(*(output.columns for output in self.outputs))
        return read_inputs(data, self.schema, used, first_row)

    def predict(self, data: Any) -> NDArray[Any]:
        """Predict each row of a file, a DataFrame or an array; with several targets, a column for each.

        Where a cell that a formula reads is missing, its prediction is NaN, or None for a class.
        """
        return self.predict_rows(self.read(data)[0])

    def predict_rows(self, x: NDArray[Any]) -> NDArray[Any]:
        """Predict inputs that have been read."""
        columns = [output.predict(x) for output in self.outputs]
        if len(columns) == 1:
            return columns[0]
        is_mixed = len({column.dtype.kind for column in columns}) > 1
        return np.column_stack([column.astype(object) if is_mixed else column for column in columns])

    def program(self) -> str:
        """Return the source of `program`, a function of the inputs in their order, which needs only numpy."""
        return exporting.program(self.schema, self.outputs)

    def to_python(self, name: str = "model") -> str:
        """Return the source of a function from rows to predictions, which needs only numpy."""
        return exporting.python(self.schema, self.outputs, name)

    def to_c(self, name: str = "model") -> str:
        """Return the source of a C function of one row, which needs only math.h."""
        return exporting.c(self.schema, self.outputs, name)

    def to_sympy(self, *, original_names: bool = False) -> Any:
        """Return a SymPy expression, or a list if there are several formulas."""
        expressions = exporting.sympy(self.schema, self.outputs, original_names)
        return expressions[0] if len(expressions) == 1 else expressions

    def to_latex(self, *, digits: int | None = None) -> str:
        """Return an equation for each formula, for maths mode. `digits` rounds numbers to significant figures."""
        return exporting.latex(self.schema, self.outputs, digits)

    def _repr_latex_(self) -> str | None:
        """A notebook shows this. Without SymPy it falls back on plain text."""
        try:
            return f"$\\displaystyle {self.to_latex(digits=4)}$"
        except (ImportError, DataError, SettingsError):
            return None

    def as_json(self) -> dict[str, Any]:
        outputs = [output.as_json() for output in self.outputs]
        return {"format": FORMAT, "version": VERSION, "table": self.schema.as_json(), "outputs": outputs}

    @classmethod
    def from_json(cls, data: Mapping[str, Any], functions: Mapping[str, Any] | None = None) -> Self:
        """`functions` are those of the user's own C that the formulas call."""
        if not isinstance(data, Mapping) or data.get("format") != FORMAT:
            raise DataError("this is not a saved model")
        if data["version"] > VERSION:
            raise DataError(
                f"the model has version {data['version']}, but this sgec reads up to {VERSION}. Upgrade sgec"
            )
        if not data["outputs"]:
            raise DataError("the model has no formulas")
        schema = Schema.from_json(data["table"])
        return cls(schema, tuple(Output.from_json(each, schema, functions or {}) for each in data["outputs"]))

    def save(self, path: FilePath) -> None:
        Path(path).write_text(json.dumps(self.as_json(), indent=1) + "\n", encoding="utf-8")

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the same plain data as the file."""
        functions = self.outputs[0].chosen.formulas[0].functions
        return type(self).from_json, (self.as_json(), dict(functions))


def load_model(path: FilePath) -> Model:
    """Read the model in a run's folder, or a file that `Model.save` wrote."""
    file = Path(path, MODEL_FILE) if os.path.isdir(path) else Path(path)
    if os.path.isdir(path) and not file.exists():
        can_finish = Path(path, "checkpoint.npz").exists()
        advice = f" If its run was on a table, `sgec resume {path}` writes one." if can_finish else ""
        raise DataError(f"{path} has no {MODEL_FILE}.{advice or f' A run on a table writes one with --out {path}.'}")
    with open_bytes(file) as stream:
        text = stream.read()
    try:
        return Model.from_json(json.loads(text))
    except DataError as error:
        raise DataError(f"{file}: {str(error).rstrip('.')}.") from None
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise DataError(f"{file} is damaged, or is not a saved model: {type(error).__name__}: {error}") from None
