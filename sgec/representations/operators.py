"""The settings by which the tree representations choose and weight their mutations."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sgec.errors import SettingsError
from sgec.options import Option

# Each is a function of that name in the templates of the representations that have it.
_MEANINGS = {
    "subtree_mutation": "replace a subtree by a random one (in tag3p, of the same size)",
    "regrowth": "replace a subtree by a random one of a new size",
    "insertion": "add one small piece of tree",
    "deletion": "remove one piece of tree",
    "relocation": "move a subtree",
    "duplication": "copy a subtree to another place",
    "truncation": "remove a subtree",
    "node_replacement": "change one node and keep its children",
    "lexeme_mutation": "redraw one lexeme",
}
_PAIRS = (("insertion", "deletion"), ("duplication", "truncation"))


@dataclass(frozen=True)
class Operators:
    """A representation's mutations, with their default weights."""

    weights: Mapping[str, float]

    @property
    def moves(self) -> dict[str, tuple[str, ...]]:
        """The operators behind each value of `local_operator` after the first."""
        groups = [*(pair for pair in _PAIRS if pair[0] in self.weights), *((name,) for name in self.weights)]
        return {"-".join(group).replace("_", "-"): group for group in groups}

    def options(self) -> tuple[Option, ...]:
        text = "The move of local search, hill climbing and walks; `weighted` draws one as mutation does."
        return (
            *(
                Option(name, float, weight, f"Weight of the mutation: {_MEANINGS[name]}.", high=1_000_000)
                for name, weight in self.weights.items()
            ),
            Option("local_operator", str, "weighted", text, choices=("weighted", *self.moves)),
        )

    def only(self, *names: str) -> dict[str, float]:
        return {name: float(name in names) for name in self.weights}

    def fit(self, values: dict[str, Any], given: set[str]) -> None:
        """A user who weights some operators means those alone."""
        if given & self.weights.keys():
            values.update(dict.fromkeys(self.weights.keys() - given, 0.0))
        if not any(values[name] for name in self.weights):
            raise SettingsError(
                f"Every mutation has weight 0, as those not named are off. Weight one of: {', '.join(self.weights)}."
            )
