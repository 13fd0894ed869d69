"""Pickles written by commit 3be22cf name a class in this package."""
