"""The options that shape the default search for a formula."""

from sgec.options import Option

OPERATORS = Option("operators", object, None, 'What the default grammar may use, such as "+ - * / exp".')
MAX_NODES = Option("max_nodes", int, None, "Most nodes in the formula.", 1)
NOISE = Option(
    "noise",
    str,
    "auto",
    "Whether the noise has one size, or grows with the target. By default the data decide.",
    choices=("auto", "absolute", "relative"),
)
UNITS = Option("units", object, None, 'The unit of each input and of the target, such as "m=kg,v=m/s,E=J".')
OPTIONS = (OPERATORS, MAX_NODES, UNITS, NOISE)
