"""Trying a predicate on instances: listed ones, or ones that Hypothesis generates and shrinks."""

import json
import math
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Final
from unittest.mock import patch
from uuid import uuid4

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis import strategies as st

from pacmdp.checking.claims import Case, Claim, Predicate
from pacmdp.checking.comparisons import Comparison, UnmetHypothesisError
from pacmdp.checking.witnesses import encode
from pacmdp.numeric.enclosure import DEFAULT_BITS, TooWideError, precision

_PRECISIONS: Final = (DEFAULT_BITS, 4 * DEFAULT_BITS, 16 * DEFAULT_BITS)


class PredicateError(Exception):
    """The predicate raised, on this case, the exception that is this one's cause."""

    def __init__(self, case: Case) -> None:
        self.case = case


@dataclass(frozen=True)
class Verdict:
    """One instance. It supports the claim if it is neither failed, unmet nor undecided."""

    failed: Comparison | None = None
    unmet: str = ""
    undecided: bool = False
    ratio: float | None = None


@dataclass
class Tally:
    """The evidence so far. Instances that differ only in how they were drawn count once."""

    cases: int = 0
    undecided: int = 0
    unmet: Counter[str] = field(default_factory=Counter)
    ratios: list[float] = field(default_factory=list)
    tightest: tuple[float, Case] | None = None
    failure: tuple[Case, Comparison] | None = None
    _verdicts: dict[str, Verdict] = field(default_factory=dict)

    def attempt(self, predicate: Predicate, case: Case) -> Verdict:
        fingerprint = json.dumps(encode(dict(case), opaque=_identity))
        if fingerprint not in self._verdicts:
            self._verdicts[fingerprint] = judge(predicate, case)
            self._count(case, self._verdicts[fingerprint])
        verdict = self._verdicts[fingerprint]
        if verdict.failed is not None:
            self.failure = case, verdict.failed
        return verdict

    def _count(self, case: Case, verdict: Verdict) -> None:
        if verdict.unmet:
            self.unmet[verdict.unmet] += 1
        elif verdict.undecided:
            self.undecided += 1
        else:
            self.cases += 1
            if verdict.ratio is not None:
                self.ratios.append(verdict.ratio)
                if self.tightest is None or verdict.ratio > self.tightest[0]:
                    self.tightest = verdict.ratio, case


def judge(predicate: Predicate, case: Case) -> Verdict:
    """Evaluate one instance, raising the precision while some comparison is undecided."""
    for bits in _PRECISIONS:
        try:
            with precision(bits):
                comparisons = _comparisons(predicate(**case))
        except UnmetHypothesisError as unmet:
            return Verdict(unmet=str(unmet))
        except TooWideError:
            continue
        except Exception as error:
            raise PredicateError(case) from error
        if not comparisons:
            return Verdict(unmet="the statement's premise")
        ratio = max((c.ratio for c in comparisons if c.ratio is not None), default=None)
        failed = next((c for c in comparisons if c.holds is False), None)
        if failed is not None or all(c.holds for c in comparisons):
            return Verdict(failed=failed, ratio=ratio)
    return Verdict(undecided=True)


def try_each(predicate: Predicate, cases: Iterable[Case], tally: Tally) -> None:
    for case in cases:
        if tally.attempt(predicate, case).failed is not None:
            return


def instances(claim: Claim, fixed: Case) -> st.SearchStrategy[Case]:
    """The claim's own generator, for the arguments that are not in `fixed`."""
    first = next(iter(claim.parameters))

    @st.composite
    def cases(draw: st.DrawFn) -> Case:
        assert claim.given is not None
        subject = fixed[first] if first in fixed else draw(claim.given)
        rest = {name: draw(strategy(subject)) for name, strategy in claim.also.items() if name not in fixed}
        return {first: subject, **rest, **fixed}

    return cases()


def search(
    predicate: Predicate,
    cases: st.SearchStrategy[Case],
    tally: Tally,
    *,
    seed: str,
    examples: int,
    shrink: bool = True,
    patience: float = math.inf,
) -> None:
    """Look for a counterexample, steering toward the largest ratio, and shrink what is found.

    Instances outside the hypotheses do not count as examples, until there have been `patience` of them.
    """

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples,
        phases=[Phase.generate, Phase.target] + [Phase.shrink] * shrink,
        database=None,
        deadline=None,
        derandomize=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @hypothesis.given(cases)
    def attempt(case: Case) -> None:
        verdict = tally.attempt(predicate, case)
        hypothesis.assume(not verdict.unmet or tally.unmet.total() >= patience)
        if verdict.failed is not None:
            raise _CounterexampleError
        if verdict.ratio is not None:
            hypothesis.target(verdict.ratio)

    # Hypothesis replays the shrunk counterexample last, so that is the one left in the tally.
    with seed_decides_everything(), suppress(_CounterexampleError, hypothesis.errors.Unsatisfiable):
        attempt()


def simplest(strategy: st.SearchStrategy[Any]) -> Any:
    with seed_decides_everything():
        return hypothesis.find(
            strategy, lambda _: True, settings=hypothesis.settings(database=None, phases=[Phase.generate])
        )


@contextmanager
def seed_decides_everything() -> Iterator[None]:
    """Hypothesis also draws constants from the source of imported modules, which differ from run to run."""
    with patch("hypothesis.internal.conjecture.providers.is_local_module_file", lambda _: False, create=True):
        yield


def _identity(_: object) -> str:
    """Different objects can share a repr, so one without a JSON form is never taken for an earlier one."""
    return uuid4().hex


class _CounterexampleError(Exception):
    pass


def _flattened(result: Any) -> Iterator[Any]:
    """A generator's `return` value counts too."""
    if isinstance(result, Generator):
        if (returned := (yield from result)) is not None:
            yield from _flattened(returned)
    else:
        yield from result if isinstance(result, Iterable) else [result]


def _comparisons(result: Any) -> list[Comparison]:
    found = list(_flattened(result))
    if not all(isinstance(entry, Comparison) for entry in found):
        raise TypeError("a predicate must return or yield comparisons, such as at_most(left, right)")
    return found
