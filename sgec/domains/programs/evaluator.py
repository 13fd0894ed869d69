"""Python's handle on the native evaluator of programs on cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.build import Source, declarations_in, load
from sgec.codegen.engine import OUTCOMES, Evaluator, score_with
from sgec.domains.programs.helpers import Helpers
from sgec.domains.programs.language import DECLARATIONS, FLAGS, Language, padded
from sgec.domains.programs.values import Failure, decode, encode, is_native
from sgec.domains.programs.vocabulary import builtins_source, spellings
from sgec.grammar.model import Grammar

FAILURE = 1e9  # the error of a case on which a program fails, and the largest that any can have
_MOST_RESULT_WORDS = 2**22


@dataclass(frozen=True)
class Judge:
    """The text of a function that gives a case's errors. `Suite` in api.h describes it."""

    text: str
    argument_count: int
    tolerances: tuple[float, ...]  # for each error, the most that counts as none


@dataclass(frozen=True, eq=False)
class Suite:
    """Cases, and how programs are run and judged on them."""

    language: Language
    inputs: Sequence[tuple[Any, ...]]
    outputs: Sequence[tuple[Any, ...]]
    judge: Judge
    before: str = ""  # statements to put round each program
    after: str = ""

    @classmethod
    def without_outputs(cls, language: Language, inputs: Sequence[tuple[Any, ...]]) -> "Suite":
        """Return cases on which programs can be run, but not judged."""
        return cls(language, inputs, [(0,)] * len(inputs), Judge("def judge(result): return 0", 1, (0.0,)))

    @cached_property
    def _encoded(self) -> Any:
        return encode(tuple(right + given for right, given in zip(self.outputs, self.inputs, strict=True)))

    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator:
        extension = load(evaluator_source(grammar, self.language.helpers))
        ffi = extension.ffi
        definition, keep = self.language.native(ffi, grammar)
        fields = {
            "cases": ffi.from_buffer("int64_t[]", self._encoded),
            "output_count": len(self.outputs[0]),
            "judge": padded(ffi, self.judge.text),
            "judge_argument_count": self.judge.argument_count,
            "errors_per_case": len(self.judge.tolerances),
            "tolerances": ffi.new("double[]", self.judge.tolerances),
            "failure": FAILURE,
            "before": padded(ffi, self.before),
            "after": padded(ffi, self.after),
            "numbers_loops": bool({"loopBreak", "forCounter"} & spellings(grammar).whole),
        }
        pointer = extension.lib.open_programs(definition, ffi.new("Suite *", fields), threads, cases)
        return Evaluator(pointer, (keep, fields), samples=True)


@lru_cache(maxsize=32)
def evaluator_source(grammar: Grammar, helpers: Helpers) -> Source:
    code = builtins_source(grammar, helpers) + '\n#include "domains/programs/queries.h"\n'
    declarations = declarations_in("engine/abi.h") + DECLARATIONS + declarations_in("domains/programs/api.h")
    return Source("evaluator", code, declarations, FLAGS)


class Refused(Exception):
    """The machine cannot compile a text. `word` is what it lacks, or empty if the text is malformed or too large."""

    def __init__(self, word: str) -> None:
        super().__init__(word)
        self.word = word


class Machine:
    """An open evaluator, for questions about single programs."""

    def __init__(self, suite: Suite, grammar: Grammar) -> None:
        extension = load(evaluator_source(grammar, suite.language.helpers))
        self._suite, self._ffi, self._lib = suite, extension.ffi, extension.lib
        self._evaluator = suite.open(grammar, 1, False)
        self._evaluator.native()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._evaluator.close()

    def complete(self, text: str) -> str:
        """Return a sentence as it is run: with its loops numbered, and the suite's statements round it."""
        native, _keep = self._text(text)
        return self._string(self._lib.complete_text(self._evaluator.pointer, native))

    def run(self, text: str) -> list[Any]:
        """Return the result on each case, or its Failure. Raises Refused."""
        (native, _keep), refused = self._text(text), self._ffi.new("Text *")
        outcome = OUTCOMES[self._lib.check_text(self._evaluator.pointer, native, refused)]
        if outcome == "malformed":
            raise Refused(self._string(refused))
        room = np.empty(_MOST_RESULT_WORDS + len(self._suite.inputs), np.int64)
        buffer = self._ffi.from_buffer("int64_t[]", room)
        if outcome == "unscored" or not self._lib.run_cases(self._evaluator.pointer, buffer, len(room)):
            raise MemoryError("There is not enough memory for a program's results.")
        words = iter(room.data)
        return [Failure(ending) if (ending := next(words)) else decode(words) for _ in self._suite.inputs]

    def score(self, texts: Sequence[str], cutoff: float = np.inf) -> NDArray[np.float64]:
        """Return a row of fitness and size for each text."""
        return score_with(self._evaluator, texts, cutoff=cutoff)[0]

    def judge(self, results: Sequence[Any]) -> NDArray[np.float64]:
        """Return the errors of results that came from elsewhere, with a row for each case."""
        encoded = encode(tuple(result if is_native(result) else None for result in results))
        errors = np.empty((len(self._suite.inputs), len(self._suite.judge.tolerances)))
        arrays = self._ffi.from_buffer("int64_t[]", encoded), self._ffi.from_buffer("double[]", errors)
        if len(results) != len(errors) or not self._lib.judge_results(self._evaluator.pointer, *arrays):
            raise MemoryError("There is not enough memory to judge a program's results.")
        return errors

    def _text(self, text: str) -> tuple[Any, Any]:
        keep = padded(self._ffi, text)
        return (keep, len(text.encode(errors="surrogatepass"))), keep

    def _string(self, text: Any) -> str:
        if not text.bytes:
            raise MemoryError("There is not enough memory for a program's text.")
        return self._ffi.unpack(text.bytes, text.length).decode(errors="surrogatepass")
