"""Templates and fixed C."""
