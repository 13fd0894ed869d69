"""Finding the columns that a user names, and those that a model was fitted to."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

from sgec.data.schema import Schema, Variable
from sgec.data.source import Column, Source
from sgec.errors import DataError, SettingsError, counted, listing, suggestion


class ColumnFinder:
    def __init__(self, source: Source) -> None:
        self.columns, self.file = source.columns, source.name
        self.is_named = any(column.name for column in self.columns)
        self._by_name: dict[str, list[Column]] = defaultdict(list)
        for column in self.columns:
            self._by_name[_folded(column.name)].append(column)

    def named(self, name: str) -> Column | None:
        """Find a column by its exact name, or else regardless of case and blanks."""
        alike = self._by_name.get(_folded(name), []) if name.strip() else []
        found = [column for column in alike if column.name == name] or alike
        if len(found) > 1:
            raise DataError(
                f"{self.file}: columns {found[0].index + 1} and {found[1].index + 1} are both named {name!r}."
            )
        return found[0] if found else None

    def one(self, which: Any, option: str) -> Column:
        """Find a column by its name, or its position from 0."""
        if isinstance(which, bool) or not isinstance(which, str | Integral):
            raise SettingsError(f"{option} takes a column's name or position, not {which!r}.")
        if found := self.named(str(which)):
            return found
        if isinstance(which, str) and not re.fullmatch(r"\s*-?\d{1,9}\s*", which):
            raise DataError(f"{self.file}: no column is named {which!r}.{self._choices(which)}")
        position, count = int(which), len(self.columns)
        if not -count <= position < count:
            raise DataError(f"{self.file}: there is no column {position}. Positions run from 0 to {count - 1}.")
        return self.columns[position]

    def several(self, which: Any, option: str) -> list[Column]:
        """Find the columns of a list, or of a text such as "A,B". A name may itself hold a comma."""
        if which is None:
            return []
        items = list(which) if isinstance(which, Iterable) and not isinstance(which, str) else [which]
        found = []
        for item in items:
            is_list = isinstance(item, str) and not self.named(item)
            found += [self.one(part, option) for part in (self._parts(item) if is_list else [item])]
        return list(dict.fromkeys(found))

    def _parts(self, text: str) -> list[str]:
        pieces, parts = text.split(","), []
        while pieces:
            count = next((count for count in range(len(pieces), 1, -1) if self.named(",".join(pieces[:count]))), 1)
            parts.append(",".join(pieces[:count]).strip())
            del pieces[:count]
        return [part for part in parts if part] or [text]

    def matches_by_name(self, schema: Schema) -> bool:
        """The header 0, 1, 2, ... names nothing, unless the training table's did the same."""
        is_counted = all(column.name == str(at) for at, column in enumerate(self.columns))
        return self.is_named and schema.has_header and (not is_counted or all(map(self.named, schema.names)))

    def like(self, schema: Schema, wanted: Sequence[Variable]) -> list[Column]:
        """Find a training table's columns: by name if both tables have names, and otherwise by position."""
        if self.matches_by_name(schema):
            return [self._same_name(variable) for variable in wanted]
        others = [*schema.targets, *filter(None, [schema.weight])]
        layouts = [range(schema.width)]
        if not set(wanted) & set(others):
            without_targets = sorted(set(range(schema.width)) - {target.position for target in schema.targets})
            layouts += [without_targets, [variable.position for variable in schema.inputs]]  # type: ignore[list-item]
        for positions in layouts:
            if len(positions) == len(self.columns):
                columns = dict(zip(positions, self.columns, strict=True))
                return [columns[variable.position] for variable in wanted]
        raise DataError(
            f"{self.file}: the table has {counted(len(self.columns), 'column')}, the training table {schema.width}, "
            f"of which {len(schema.inputs)} were inputs."
        )

    def _same_name(self, variable: Variable) -> Column:
        if variable.position < len(self.columns) and self.columns[variable.position].name == variable.name:
            return self.columns[variable.position]  # even if another has that name too
        if found := self.named(variable.name):
            return found
        raise DataError(
            f"{self.file}: the training table's column {variable.name!r} is missing.{self._choices(variable.name)}"
        )

    def _choices(self, name: str) -> str:
        if not self.is_named:
            return f" The table has no header: give a position from 0 to {len(self.columns) - 1}."
        names = [column.name for column in self.columns]
        return f"{suggestion(name, names, '{!r}')} The columns are {listing(names, 30)}."


def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()
