"""The parts of `simplifying.simplify`: numbers, sums of products, and the identities of functions."""
