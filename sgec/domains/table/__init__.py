"""Expressions scored natively on the rows of a table."""
