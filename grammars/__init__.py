"""Bundled grammars, trails and experiments."""
