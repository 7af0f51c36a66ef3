"""The ledger as one self-contained HTML page."""

from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from importlib.resources import files
from typing import Final

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from pacmdp.checking import reports
from pacmdp.checking.claims import Claim
from pacmdp.checking.registry import papers
from pacmdp.checking.runner import Outcome
from pacmdp.checking.typesetting import typeset
from pacmdp.model.files.storage import readable_json

_BINS: Final = 20


def ledger_html(
    claims: Mapping[str, Claim],
    outcomes: Sequence[Outcome],
    seed: int,
    on: str | None = None,
    assumptions: reports.Assumptions | None = None,
) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(typeset=lambda text: Markup(typeset(text)), json=readable_json, failure=reports.failure)
    entries = [
        reports.explanation(claims[outcome.id], outcome, claims)
        | {
            "paper": outcome.id.partition(".")[0],
            "method": "Your problem" if on else _method(claims[outcome.id], outcome),
            "bars": _bars(outcome),
        }
        for outcome in outcomes
    ]
    return environment.from_string((files(__package__) / "page.html").read_text(encoding="utf-8")).render(
        entries=entries,
        papers={name: title for name, title in papers().items() if any(e["paper"] == name for e in entries)},
        shown={outcome.id for outcome in outcomes},
        summary=reports.summary(outcomes),
        surprises=[outcome.id for outcome in outcomes if not outcome.as_declared],
        assumptions=assumptions,
        seed=seed,
        on=on,
        version=version("pacmdp"),
    )


def _method(claim: Claim, outcome: Outcome) -> str:
    if outcome.status in ("refuted", "skipped"):
        return "Counterexample" if outcome.status == "refuted" else "Not run"
    if outcome.status == "proved":
        return "Complete check"
    return "Listed cases" if claim.given is None else "Random search"


def _bars(outcome: Outcome) -> list[float]:
    """A histogram of the cases' ratios over [0, 1], its tallest bar scaled to 1."""
    counts = Counter(min(int(ratio * _BINS), _BINS - 1) for ratio in outcome.ratios)
    return [counts[i] / max(counts.values()) for i in range(_BINS)] if counts else []
