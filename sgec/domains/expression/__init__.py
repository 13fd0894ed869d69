"""What the domains of Python expressions share: the primitives, a grammar's use of them, and formulas in numpy."""
