"""From a claim to its status."""

import inspect
import math
import time
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Final, Literal

from pacmdp.checking.claims import Case, Claim, Kind, Predicate, Status
from pacmdp.checking.search import PredicateError, Tally, instances, judge, search, simplest, try_each
from pacmdp.checking.witnesses import decoy_witness, encode
from pacmdp.errors import InputError
from pacmdp.model.fields import Fields

NOT_ABOUT: Final = "not a statement about given"
DECOY_EXAMPLES: Final = 3_000
_EXAMPLES: Final = 100
_EXAMPLES_ON_A_PROBLEM: Final = 10
_PATIENCE: Final = 20
"""On a given problem a hypothesis that keeps failing is about the problem, and each draw may be large."""


@dataclass(frozen=True)
class Outcome:
    """What one run found. Instances are held as JSON, so that outcomes can be saved and sent."""

    id: str
    kind: Kind
    status: Status
    declared: Status
    label: str
    as_declared: bool
    cases: int = 0
    """Distinct instances that met the hypotheses and were decided."""
    unmet: dict[str, int] = field(default_factory=dict)
    undecided_cases: int = 0
    tightest: float | None = None
    tightest_instance: Any = None
    ratios: tuple[float, ...] = ()
    witness: Any = None
    violation: Any = None
    decoy: Literal["refuted", "survived"] | None = None
    reason: str = ""
    seconds: float = 0.0


def run(claim: Claim, *, seed: int = 0, examples: int | None = None, on: Fields | None = None) -> Outcome:
    """Check a claim on generated or listed instances; or, with `on`, on that problem alone."""
    started = time.perf_counter()
    try:
        budget = examples or claim.examples or _EXAMPLES
        outcome = _run(claim, seed, budget) if on is None else _run_on(claim, on, seed, examples)
    except Exception as error:  # one broken check must not hide the others' results
        outcome = _broken(claim, error)
    return replace(outcome, seconds=time.perf_counter() - started)


def skipped(claim: Claim, reason: str) -> Outcome:
    return replace(_outcome(claim, "skipped", Tally(), reason), as_declared=True)


def is_about(claim: Claim, problem: Fields) -> bool:
    """Whether the claim's instances are problems of this kind."""
    if claim.given is None:
        return False
    first = next(iter(claim.parameters.values()))
    if first.annotation is first.empty:
        return isinstance(simplest(claim.given), type(problem))
    return first.annotation in (type(problem), type(problem).__name__)


def refute_decoy(claim: Claim, seed: int = 0, *, shrink: bool = True) -> Case | None:
    """A counterexample to the decoy, from the claim's own instances and no stored witness."""
    tally = Tally()
    _gather(claim, _decoy_predicate(claim), tally, seed, DECOY_EXAMPLES, {}, shrink)
    return tally.failure[0] if tally.failure else None


def _broken(claim: Claim, error: Exception) -> Outcome:
    cause = error.__cause__ if isinstance(error, PredicateError) and error.__cause__ else error
    file = inspect.getfile(claim.predicate)
    lines = [frame.lineno for frame in traceback.extract_tb(cause.__traceback__) if frame.filename == file]
    where = f" at {Path(file).name}, line {lines[-1]}" if lines else ""
    outcome = _outcome(claim, "undecided", Tally(), f"the check raised {type(cause).__name__}{where}: {cause}")
    instance = encode(dict(error.case)) if isinstance(error, PredicateError) else None
    return replace(outcome, as_declared=False, witness=instance)


def _run(claim: Claim, seed: int, examples: int) -> Outcome:
    predicate, tally = partial(claim.predicate, **claim.using), Tally()
    if claim.witness is not None:
        try_each(predicate, [{**_seeded(claim, 0), **claim.witness}], tally)
    if tally.failure is None and (claim.given is not None or claim.cases is not None or claim.witness is None):
        _gather(claim, predicate, tally, seed, examples, {})
    status, reason = _status(claim, tally)
    if claim.decoy is None or tally.failure:
        return _outcome(claim, status, tally, reason)
    if _decoy_dies(claim):
        return replace(_outcome(claim, status, tally, reason), decoy="refuted")
    outcome = _outcome(claim, "undecided", tally, "the decoy survived, so this check may be unable to fail")
    return replace(outcome, decoy="survived", as_declared=False)


def _run_on(claim: Claim, problem: Fields, seed: int, examples: int | None) -> Outcome:
    if not is_about(claim, problem):
        return skipped(claim, f"{NOT_ABOUT} {problem.kind} problems")
    if claim.expect == "vacuous":
        return skipped(claim, "hypotheses never met together: " + "; ".join(claim.hypotheses))
    fixed = {next(iter(claim.parameters)): problem}
    fixed |= {name: getattr(problem, name) for name in claim.also if problem.has(name)}
    predicate, tally = partial(claim.predicate, **claim.using), Tally()
    try:
        _gather(
            claim, predicate, tally, seed, examples or _EXAMPLES_ON_A_PROBLEM, fixed, shrink=False, patience=_PATIENCE
        )
    except (InputError, PredicateError) as error:
        cause = error.__cause__ if isinstance(error, PredicateError) else error
        if not isinstance(cause, InputError):
            raise
        return skipped(claim, str(cause))
    if not tally.cases and not tally.undecided:
        outcome = skipped(claim, "hypothesis not met: " + "; ".join(tally.unmet))
        return replace(outcome, unmet=dict(tally.unmet))
    status: Status = "refuted" if tally.failure else "supported" if tally.cases else "undecided"
    outcome = _outcome(claim, status, tally, "" if tally.cases else "the enclosures overlap")
    # One instance can refute a claim, but it cannot contradict a refutation.
    return replace(outcome, as_declared=status != "refuted" or claim.expect == "refuted", tightest_instance=None)


def _gather(
    claim: Claim,
    predicate: Predicate,
    tally: Tally,
    seed: int,
    examples: int,
    fixed: Case,
    shrink: bool = True,
    patience: float = math.inf,
) -> None:
    fixed = {**_seeded(claim, seed), **fixed}
    if claim.given is not None:
        search(
            predicate,
            instances(claim, fixed),
            tally,
            seed=f"{seed}/{claim.id}",
            examples=examples,
            shrink=shrink,
            patience=patience,
        )
    else:
        listed: Iterable[Case] = claim.cases() if callable(claim.cases) else claim.cases or [claim.witness or {}]
        try_each(predicate, ({**fixed, **case} for case in listed), tally)


def _seeded(claim: Claim, seed: int) -> Case:
    drawn = claim.given is not None and "seed" in (next(iter(claim.parameters)), *claim.also)
    return {"seed": seed} if "seed" in claim.parameters and not drawn and "seed" not in claim.using else {}


def _status(claim: Claim, tally: Tally) -> tuple[Status, str]:
    if tally.failure:
        return "refuted", ""
    if tally.undecided > (0 if claim.given is None else tally.cases):
        return "undecided", f"enclosures still overlap on {tally.undecided} instances"
    if not tally.cases:
        return "undecided", "no instance met the hypotheses: " + "; ".join(tally.unmet)
    if claim.expect == "undecided":
        return "undecided", claim.note
    # Passing checks are a proof, or show hypotheses unsatisfiable, only where the claim was built to.
    return (claim.expect if claim.expect in ("proved", "vacuous") else "supported"), ""


def _decoy_predicate(claim: Claim) -> Predicate:
    assert claim.decoy is not None
    changes = claim.decoy.changes
    return lambda **case: claim.predicate(**{**claim.using, **case, **changes})


def _decoy_dies(claim: Claim) -> bool:
    witness = decoy_witness(claim)
    if witness is None:
        return refute_decoy(claim, shrink=False) is not None
    return judge(_decoy_predicate(claim), {**_seeded(claim, 0), **witness}).failed is not None


def _outcome(claim: Claim, status: Status, tally: Tally, reason: str) -> Outcome:
    outcome = Outcome(
        claim.id,
        claim.kind,
        status,
        declared=claim.expect,
        label=claim.label(status),
        as_declared=status == claim.expect,
        cases=tally.cases,
        unmet=dict(tally.unmet),
        undecided_cases=tally.undecided,
        reason=reason,
    )
    if tally.failure:
        case, failed = tally.failure
        sides = {
            "left": failed.left,
            "relation": failed.relation,
            "right": failed.right,
            "where": failed.where,
        }
        return replace(outcome, witness=encode(dict(case)), violation=encode(sides))
    if tally.tightest:
        ratio, case = tally.tightest
        return replace(outcome, tightest=ratio, tightest_instance=encode(dict(case)), ratios=tuple(tally.ratios))
    return outcome
