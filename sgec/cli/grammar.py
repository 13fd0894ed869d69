"""`sgec compile`, `sgec inspect`, `sgec sample` and `sgec grammar`."""

from dataclasses import asdict
from decimal import Decimal
from typing import Any

import click

from sgec.cli.common import flags, given, json_flag, print_json, representation_flags
from sgec.compiler import COMPILE_OPTIONS
from sgec.domains import DOMAINS
from sgec.grammar.writer import spell, write_grammar
from sgec.module import SEED, generate_module
from sgec.options import take
from sgec.package import package_name, write_package
from sgec.problems import PROBLEM_OPTIONS
from sgec.runs import prepare

_SHAPE_A_DEFAULT_GRAMMAR = {
    *("data", "target", "inputs", "ignore", "weight", "sigma", "time", "drop_missing", "first_row"),
    *("metric", "domain", "operators", "max_nodes", "units", "examples", "helpers", "frame", "fitness"),
}


@click.command()
@click.argument("grammar")
@click.option("-o", "--output", default="build", metavar="DIR", help="Where to write the package. Default: build.")
@click.option("--name", metavar="MODULE", help="The package's name. Default: from the file's name.")
@click.option(
    "--domain", metavar="|".join([*DOMAINS, "FILE.c", "none"]), help="Default: the one that the sentences fit."
)
@flags(COMPILE_OPTIONS)
def compile(grammar: str, output: str, name: str | None, domain: str | None, **options: Any) -> None:
    """Compile a grammar into a package that Python can import."""
    module = generate_module(grammar, **options)
    name = package_name(module.recipe.source.file, name)
    folder = write_package(module, output, name, domain)
    if not domain and module.domain:
        click.echo(f"The grammar's sentences fit the {module.domain} domain.")
    elif not domain:
        click.echo(
            "The grammar's sentences fit no built-in domain: score them with a Python function or your own C file."
        )
    click.echo(f"Wrote {folder} ({module.representation.name}). With {output} on Python's path: import {name}")


@click.command()
@click.argument("grammar")
@flags(COMPILE_OPTIONS)
@json_flag
def inspect(grammar: str, as_json: bool, **options: Any) -> None:
    """Show a grammar's rules, and what the representation makes of them."""
    module = generate_module(grammar, **options)
    sections = module.representation.describe(module.grammar, module.layout)
    facts = {"start": module.grammar.start, "representation": module.representation.name, "domain": module.domain}
    if as_json:
        rules = {rule.name: [spell(production) for production in rule.productions] for rule in module.grammar.rules}
        print_json({**facts, "rules": rules, "genes": [asdict(gene) for gene in module.genes], **sections})
        return
    width = max((len(gene.name) for gene in module.genes), default=0)
    genes = [f"{gene.name:{width}}  length {gene.length or 'any':<7} choices {gene.choices}" for gene in module.genes]
    _show(
        {
            **facts,
            "rules": write_grammar(module.grammar).splitlines(),
            **sections,
            **({"genes": genes} if genes else {}),
        }
    )


def _show(sections: dict[str, Any], margin: str = "") -> None:
    for name, value in sections.items():
        title = margin + (name if margin else name.replace("_", " "))
        if isinstance(value, dict):
            click.echo(f"{title}:")
            _show(value, margin + "  ")
        elif isinstance(value, list):
            click.echo("\n".join([f"{title}:", *(f"{margin}  {line}" for line in value)]))
        elif isinstance(value, int):
            click.echo(f"{title}: {value:,}" if value < 10**15 else f"{title}: {Decimal(value):.3e}")
        else:
            click.echo(f"{title}: {value or 'none'}")


@click.command()
@click.argument("grammar")
@click.option("-n", "count", type=int, default=10, metavar="N", help="How many. Default: 10.")
@flags([SEED], COMPILE_OPTIONS, representation_flags())
@json_flag
def sample(grammar: str, count: int, as_json: bool, **options: Any) -> None:
    """Print random sentences of a grammar."""
    module = generate_module(grammar, **take(COMPILE_OPTIONS, options))
    sentences = module.sample(count, **given(options))
    if as_json:
        print_json(sentences)
    elif sentences:
        click.echo(("\n\n" if any("\n" in sentence for sentence in sentences) else "\n").join(sentences))


@click.command()
@click.argument("problem", required=False)
@flags(option for option in PROBLEM_OPTIONS if option.name in _SHAPE_A_DEFAULT_GRAMMAR)
def grammar(problem: str | None, **options: Any) -> None:
    """Print a bundled problem's grammar, or the default one for a table or for examples, to save and edit."""
    click.echo(prepare(problem, **given(options)).module.recipe.source.text, nl=False)
