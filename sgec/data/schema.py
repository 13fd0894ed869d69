"""What a training table's columns were, so that further tables are read in the same way."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from sgec.data.cells import Kind


@dataclass(frozen=True)
class Variable:
    """A column as a model sees it."""

    name: str
    position: int  # among the table's columns
    kind: Kind = Kind.NUMBER
    values: tuple[Any, ...] = ()  # of a text, sorted: an input's categories, or a target's classes
    origin: str | None = None  # a date is the number of days since this one
    date_format: str | None = None

    def as_json(self) -> dict[str, Any]:
        described = {**vars(self), "kind": self.kind.value, "values": list(self.values) or None}
        return {name: value for name, value in described.items() if value is not None}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{**data, "kind": Kind(data["kind"]), "values": tuple(data.get("values", ()))})


@dataclass(frozen=True)
class Schema:
    inputs: tuple[Variable, ...]
    targets: tuple[Variable, ...]
    width: int  # the table's columns, used or not
    has_header: bool
    weight: Variable | None = None  # a column of weights or of error bars

    @classmethod
    def of_numbers(cls, names: tuple[str, ...], has_header: bool) -> Self:
        """Describe inputs that are all numbers, followed by a target `y`."""
        inputs = tuple(Variable(name, position) for position, name in enumerate(names))
        return cls(inputs, (Variable("y", len(names)),), len(names) + 1, has_header)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.inputs)

    @cached_property
    def categories(self) -> dict[str, int]:
        """The code of each text. A text has one code, in whichever input it stands."""
        texts = sorted({text for variable in self.inputs for text in variable.values})
        return {text: code for code, text in enumerate(texts)}

    def as_json(self) -> dict[str, Any]:
        return {
            "inputs": [variable.as_json() for variable in self.inputs],
            "targets": [variable.as_json() for variable in self.targets],
            "width": self.width,
            "has_header": self.has_header,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        inputs, targets = (tuple(map(Variable.from_json, data[part])) for part in ("inputs", "targets"))
        return cls(inputs, targets, data["width"], data["has_header"])
