"""What the text of an expression means: the primitives, a grammar's use of them, and formulas in numpy."""
