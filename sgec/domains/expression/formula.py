"""Where pickles written by commit 3be22cf look for their formulas."""

from sgec.expressions.formula import Formula

__all__ = ["Formula"]
