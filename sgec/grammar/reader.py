"""A grammar's text, in any notation, to a checked Grammar."""

from sgec import files
from sgec.errors import GrammarError, SettingsError
from sgec.grammar.bnf import read_bnf
from sgec.grammar.check import check
from sgec.grammar.dialects import DIALECTS, EBNF, LARK, Dialect, find_dialect
from sgec.grammar.model import Grammar
from sgec.grammar.notations import other_notation
from sgec.grammar.source import Report, Source

__all__ = ["DIALECTS", "read_grammar", "read_text"]


def read_text(path: files.FilePath) -> str:
    """Return the text of a grammar file."""
    return files.read_text(path, GrammarError)


def read_grammar(
    text: str, file: str = "<grammar>", *, dialect: str | None = None, variables: int | None = None
) -> Grammar:
    """Read and check a grammar. `variables` is the value of GE_RANGE:dataset_n_vars.

    Without a dialect, a file that ends in .ebnf or .lark is read as that, and any other as BNF.
    """
    if variables is not None and variables < 1:
        raise SettingsError(f"The number of variables must be at least 1, not {variables}.")
    chosen, source, report = find_dialect(dialect, file), Source(text, file), Report()
    try:
        grammar = _read(source, chosen, report, variables)
        check(grammar, report)
    except GrammarError:
        if message := other_notation(source, chosen.name):
            raise GrammarError(message) from None
        raise
    report.log_warnings()
    return grammar


def _read(source: Source, dialect: Dialect, report: Report, variables: int | None) -> Grammar:
    if dialect is EBNF:
        from sgec.grammar.ebnf import read_ebnf

        return read_ebnf(source, report, variables)
    if dialect is LARK:
        from sgec.grammar.lark_reader import read_lark

        return read_lark(source)
    return read_bnf(source, dialect, report, variables)
