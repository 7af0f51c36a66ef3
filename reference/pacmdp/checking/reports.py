"""Outcomes as words and as JSON."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from fractions import Fraction
from typing import Any, get_args

from pacmdp.checking.claims import Claim, Kind
from pacmdp.checking.junit import JUnitCase
from pacmdp.checking.runner import Outcome
from pacmdp.checking.witnesses import decode, decoy_witness, encode
from pacmdp.errors import PacmdpError
from pacmdp.model.fields import Fields
from pacmdp.model.files.storage import readable_json
from pacmdp.numeric.rational import brief
from pacmdp.quantities.table import compute, table

Assumptions = dict[str, bool | str]
"""For each standing assumption, whether a problem meets it, or why that cannot be said."""


def assumptions(problem: Fields) -> Assumptions:
    def test(name: str) -> bool | str:
        try:
            return bool(compute(name, problem).value)
        except PacmdpError as error:
            return str(error)

    names = (name for kind, name in table() if kind == problem.kind and name.startswith("assumption-"))
    return {name.removeprefix("assumption-"): test(name) for name in names}


def summary(outcomes: Sequence[Outcome]) -> dict[str, dict[str, int]]:
    """Counts by kind and label. Kinds stay apart, so that a loose remark is never a refuted result."""
    counts = {kind: Counter(o.label for o in outcomes if o.kind == kind) for kind in get_args(Kind)}
    return {kind: dict(labels.most_common()) for kind, labels in counts.items() if labels}


def evidence(outcome: Outcome) -> str:
    """The evidence in a few words."""
    if outcome.status == "refuted":
        return "counterexample checked"
    if outcome.status == "skipped" or not outcome.cases:
        return outcome.reason
    words = f"{outcome.cases} case" + "s" * (outcome.cases != 1)
    if outcome.tightest is not None:
        words += f", tightest {outcome.tightest:.4g}"
    if outcome.undecided_cases:
        words += f"; {outcome.undecided_cases} more undecided"
    tried = outcome.cases + outcome.undecided_cases + sum(outcome.unmet.values())
    if 10 * outcome.cases < tried:
        words += f"; hypotheses rarely met ({tried} tried)"
    return words if outcome.as_declared or not outcome.reason else f"{words}; {outcome.reason}"


def failure(violation: Mapping[str, Any]) -> str:
    """The comparison that a witness fails, such as `2 < 2 (state 1)`."""
    sides = f"{_short(violation['left'])} {violation['relation']} {_short(violation['right'])}"
    return sides + (f" ({violation['where']})" if violation["where"] else "")


def junit_cases(outcomes: Sequence[Outcome]) -> list[JUnitCase]:
    """One test per claim. A known refutation passes: a test fails when a status is not as declared."""
    return [
        JUnitCase(
            o.id,
            failure=None if o.as_declared else f"declares {o.declared}, but is {o.status}",
            skipped=o.reason if o.status == "skipped" else None,
            details=f"{o.label}: {evidence(o)}"
            + (f"\n{failure(o.violation)}\n{readable_json(o.witness)}" if o.violation else ""),
            seconds=o.seconds,
        )
        for o in outcomes
    ]


def outcome_json(outcome: Outcome) -> dict[str, Any]:
    """Everything that the seed determines, less the bulky list of ratios."""
    return {key: value for key, value in asdict(outcome).items() if key not in ("ratios", "seconds")}


def ledger_json(outcomes: Sequence[Outcome], seed: int, assumed: Assumptions | None = None) -> dict[str, Any]:
    ledger = {
        "claims": list(map(outcome_json, outcomes)),
        "summary": summary(outcomes),
        "seed": seed,
        "passed": all(outcome.as_declared for outcome in outcomes),
    }
    return ledger if assumed is None else ledger | {"assumptions": assumed}


def explanation(claim: Claim, outcome: Outcome, claims: Mapping[str, Claim]) -> dict[str, Any]:
    """The outcome, with everything that the claim says about itself."""
    repair, witness = claims.get(f"{claim.id}.repaired"), decoy_witness(claim)
    return outcome_json(outcome) | {
        "statement": claim.statement,
        "source": claim.source,
        "hypotheses": list(claim.hypotheses),
        "scope": claim.scope,
        "note": claim.note,
        "evidence": evidence(outcome),
        "decoy_statement": claim.decoy.statement if claim.decoy else None,
        "decoy_witness": encode(dict(witness)) if witness else None,
        "repair": {"id": repair.id, "statement": repair.statement} if repair else None,
    }


def _short(side: Any) -> str:
    if isinstance(side, dict) and "lower" in side:
        return _short(side["lower"])
    if isinstance(side, list):
        return "(" + ", ".join(map(_short, side)) + ")"
    number = decode(side)
    return brief(number) if isinstance(number, Fraction) else str(side)
