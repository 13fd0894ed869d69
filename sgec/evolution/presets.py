"""Other tools' default searches, as settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Preset:
    compile: Mapping[str, Any]
    settings: Mapping[str, Any]


PRESETS: dict[str, Preset] = {}
