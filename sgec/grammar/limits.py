"""The largest grammar that is read. docs/grammars.md lists these."""

MAX_CHARACTERS = 2_000_000
MAX_LINES = 200_000
MAX_RULES = 10_000
MAX_PRODUCTIONS = 100_000  # in the whole grammar, so also the largest GE_RANGE
MAX_REFERENCES = 200_000
MAX_REPEATS = 256  # the counts in {n,m}
MAX_WEIGHT = 10_000  # the sum of whole weights that is kept exactly
MAX_NESTING = 1_000  # levels in the shallowest derivation of a rule
