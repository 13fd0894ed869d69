"""CPython as the oracle for the native machine, and random programs to try on both."""

import ast
import copy
import math
import warnings
from collections import Counter
from functools import cache

from sgec.codegen.build import Source, load
from sgec.domains.programs.evaluator import Machine, Refused, Suite
from sgec.domains.programs.helpers import NO_HELPERS
from sgec.domains.programs.language import DECLARATIONS, FLAGS, padded
from sgec.domains.programs.values import Failure, Opaque, decode, encode
from sgec.domains.programs.vocabulary import BUILTINS, builtins_source
from sgec.grammar.analysis import heights
from sgec.grammar.model import Grammar, Mark, Ref, Rule, references
from sgec.grammar.program import indent_marks

# With this grammar the machine has every built-in, so that the tests can share one build.
OPENING = "i0 = int(); i1 = int(); i2 = int()\nb0 = bool(); b1 = bool(); b2 = bool()\n"
EVERYTHING = Grammar((Rule("words", ((OPENING + " ".join(row.name for row in BUILTINS) + " loopBreak",),)),))

_ROUTINE = """
#include "domains/programs/routine.h"
/* As run_cases, but one call after another. */
static bool call_each(const Definition *definition, const char *text, const int64_t *encoded, int64_t *words,
                      int room) {
    Language language;
    Routine routine;
    Arena arena = {0};
    const List *cases = decode_value(&encoded, &arena, BORROWED).as.list;
    if (!language_open(&language, definition) || !routine_open(&routine, &language)) abort();
    bool compiled = routine_compile(&routine, (Text){text, strlen(text)}) == SCORED;
    Encoder encoder = {words, words + room};
    for (int at = 0; compiled && at < cases->length; at++) {
        for (uint32_t input = 0; input < definition->input_count; input++)
            write_register(&routine, input, cases->items[at].as.list->items[input]);
        Value result = routine_run(&routine);
        int64_t *ending = encoder.next++;
        *ending = result.type == TYPE_UNBOUND ? routine.machine.ending : RETURNED;
        if (*ending != RETURNED || encode_value(&encoder, result, 0)) continue;
        *ending = OVER_LIMIT;
        encoder.next = ending + 1;
    }
    routine_free(&routine);
    language_close(&language);
    arena_free(arena);
    return compiled;
}
"""


def machine_for(language, cases):
    return Machine(Suite.without_outputs(language, cases), EVERYTHING)


@cache
def _routine():
    declarations = DECLARATIONS + "bool call_each(const Definition *, const char *, const int64_t *, int64_t *, int);"
    extension = load(Source("evaluator", builtins_source(EVERYTHING, NO_HELPERS) + _ROUTINE, declarations, FLAGS))
    return extension, extension.ffi.new("int64_t[]", 2**21)


def one_at_a_time(language, cases):
    """Return a function like `Machine.run`, on the executor that simulators use."""
    extension, room = _routine()
    ffi, encoded = extension.ffi, encode(tuple(cases))
    definition, keep = language.native(ffi, EVERYTHING)

    def run(text, _keep=keep):
        if not extension.lib.call_each(
            definition, padded(ffi, text), ffi.from_buffer("int64_t[]", encoded), room, len(room)
        ):
            raise Refused("")
        words = iter(room)
        return [Failure(ending) if (ending := next(words)) else decode(words) for _ in cases]

    return run


def in_cpython(text, language, namespace):
    """Return the function that a text is, or None if it is malformed."""
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(text).body
            if len(body) == 1 and isinstance(body[0], ast.Expr):
                body = [ast.Return(body[0].value)]
            module = ast.parse(f"def program({', '.join(language.inputs)}): return {', '.join(language.outputs)}")
            module.body[0].body[:0] = body
            for node in ast.walk(module):  # Python before 3.11.4 miscompiles `a, a = x, y`, but not `(x, y)[:]`
                if isinstance(node, ast.Assign) and isinstance(node.value, ast.Tuple):
                    node.value = ast.Subscript(node.value, ast.Slice(), ast.Load())
            code = compile(ast.fix_missing_locations(module), "<program>", "exec")
    except (SyntaxError, ValueError):
        return None
    namespace = {"math": math, **namespace}
    exec(code, namespace)
    return namespace["program"]


def _shown(value):
    if isinstance(value, list | tuple):
        return f"{type(value).__name__}({', '.join(map(_shown, value))})"
    if isinstance(value, range) or hasattr(value, "__next__"):
        value = Opaque.RANGE if isinstance(value, range) else Opaque.ITERATOR
    return repr(value)


def compare(text, results, function, cases):
    """Assert that each result is CPython's, to the type and the last bit. Return a count of how the cases ended."""
    for result, case in zip(results, cases, strict=True):
        if result in (Failure.OVER_LIMIT, Failure.UNSUPPORTED):
            continue
        try:
            expected = function(*map(copy.deepcopy, case))
        except Exception:
            expected = Failure.RAISED
        assert _shown(result) == _shown(expected), f"on {case}:\n{text}"
    return Counter(result.name if isinstance(result, Failure) else "RETURNED" for result in results)


def random_sentences(grammar, random, count, deepest):
    least = heights(grammar)
    has_marks = any(isinstance(symbol, Mark) for production in grammar.productions for symbol in production)

    @cache
    def fitting(name, room):
        room = max(room, least[name])
        return [each for each in grammar.by_name[name].productions if all(least[n] < room for n in references(each))]

    def expand(symbol, room):
        if isinstance(symbol, Ref):
            return "".join(expand(each, room - 1) for each in random.choice(fitting(symbol.name, room)))
        return "\n" if symbol is Mark.NEWLINE else symbol.value if isinstance(symbol, Mark) else symbol

    texts = (expand(Ref(grammar.start), random.randint(deepest // 2, deepest)) for _ in range(count))
    return [indent_marks(text) if has_marks else text for text in texts]
