"""The grammar of a simulation whose user brings none."""

from sgec.domains.programs.language import Language


def default_grammar(language: Language) -> str:
    """A decision tree whose leaves are formulas, after a new value for each variable that persists."""
    updates = "".join(f"{name} = <e>{{::}}" for name in language.memory)
    results = ", ".join("<e>" for _ in language.outputs)
    return f"""\
<program> ::= {updates}<tree>
<tree>    ::= return {results} | return {results} | if <test>:{{:<tree>:}}else:{{:<tree>:}}
<test>    ::= <v> <than> <k> | <v> <than> <k> | <e> <than> <e>
<than>    ::= "<" | ">"
<e>       ::= <v> | <v> | <k> | <k> * <v> | <k> * <v> | (<e> + <e>) | (<e> - <e>) | <e> * <e> | <call>
<call>    ::= abs(<e>) | min(<e>, <e>) | max(<e>, <e>) | <e> / (<e>)
<v>       ::= {" | ".join(language.inputs + language.memory)}
<k>       ::= <size> | -<size>
<size>    ::= GE_REAL:0.001..100:log
"""
