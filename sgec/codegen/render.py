"""Templates to source text. Users' text enters only through the filters here."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2

from sgec.codegen.toolchain import cache_folder


@cache
def read_template(name: str) -> str:
    """Return a file of the templates folder, such as "engine/abi.h"."""
    return files("sgec.templates").joinpath(name).read_text(encoding="utf-8")


def c_string(text: str | bytes) -> str:
    """Return a C string literal. Octal escapes leave no quote, trigraph or comment to act as code."""
    data = text.encode() if isinstance(text, str) else text
    plain = (chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}" for byte in data)
    return '"' + "".join(plain) + '"'


def c_comment(text: str) -> str:
    """Return text that is safe inside /* */, cut to one line."""
    safe = re.sub(r"[^ -~]|\\", "_", text[:100]) + ("..." if len(text) > 100 else "")
    return re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)", r"\g<0> ", safe)


def c_names(names: list[str]) -> dict[str, str]:
    """Give each name a distinct fragment of a C identifier that still reads like it."""
    fragments: dict[str, str] = {}
    taken: set[str] = set()
    for index, name in enumerate(names):
        fragment = re.sub(r"[^A-Za-z0-9]", "_", name)[:60]
        while fragment in taken:
            fragment += f"_{index}"
        taken.add(fragment)
        fragments[name] = fragment
    return fragments


class _TemplateCache(jinja2.FileSystemBytecodeCache):
    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        try:
            super().load_bytecode(bucket)
        except Exception:  # a damaged pickle can raise anything; the template is compiled again
            bucket.reset()


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(read_template),
        bytecode_cache=_TemplateCache(str(cache_folder())),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(c_string=c_string, c_comment=c_comment, python=ascii)
    return environment


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)
