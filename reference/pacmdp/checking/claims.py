"""What a claim is, and the decorator that declares one."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Final, Literal, TypeAlias, TypeVar, get_args

from hypothesis.strategies import SearchStrategy

from pacmdp.checking.comparisons import Comparison
from pacmdp.errors import InputError

Kind: TypeAlias = Literal["result", "step", "remark", "misprint", "repair", "extra"]
Status: TypeAlias = Literal["proved", "supported", "refuted", "vacuous", "undecided", "skipped"]
Case: TypeAlias = Mapping[str, Any]
"""The keyword arguments of one call to a predicate."""
Predicate: TypeAlias = Callable[..., Comparison | Iterable[Comparison]]
Declared = TypeVar("Declared", bound=Predicate)

CLAIMS_ATTRIBUTE: Final = "__claims__"
_REFUTED_AS: Final = {"step": "step fails", "remark": "has exceptions", "misprint": "misprint"}


class Decoy:
    """A nearby false statement: the same predicate, with some keyword arguments changed.

    Its witness is `witness` if given, else the one recorded beside the claim's module.
    """

    def __init__(self, statement: str, /, *, witness: Case | None = None, **changes: object) -> None:
        self.statement, self.witness, self.changes = statement, witness, changes


@dataclass(frozen=True)
class Claim:
    """One checkable statement. `claim` describes the fields."""

    id: str
    statement: str
    predicate: Predicate
    kind: Kind = "extra"
    expect: Status = "supported"
    source: str = ""
    hypotheses: Sequence[str] = ()
    given: SearchStrategy[Any] | None = None
    also: Mapping[str, Callable[[Any], SearchStrategy[Any]]] = field(default_factory=dict)
    cases: Sequence[Case] | Callable[[], Iterable[Case]] | None = None
    using: Case = field(default_factory=dict)
    witness: Case | None = None
    decoy: Decoy | None = None
    scope: str = ""
    note: str = ""
    examples: int | None = None
    deep: bool = False

    def __post_init__(self) -> None:
        faults = {
            "`given` must be a Hypothesis strategy": not isinstance(self.given, SearchStrategy | None),
            f"`kind` must be one of {get_args(Kind)}": self.kind not in get_args(Kind),
            f"`expect` must be one of {get_args(Status)[:-1]}": self.expect not in get_args(Status)[:-1],
            "give either `given` or `cases`, not both": self.given is not None and self.cases is not None,
            "a search proves nothing: use `cases`": self.expect == "proved" and self.given is not None,
            "state the `scope` of what is shown": self.expect in ("proved", "vacuous") and not self.scope,
            "say in `note` what is left open": self.expect == "undecided" and not self.note,
        }
        for cause, is_fault in faults.items():
            if is_fault:
                raise InputError(f"claim {self.id}", cause)

    @property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.predicate).parameters

    def label(self, status: Status) -> str:
        """The status as tables show it: only a numbered result, or our own statement, is called refuted."""
        return _REFUTED_AS.get(self.kind, status) if status == "refuted" else status


def claim(
    id: str,
    statement: str,
    *,
    kind: Kind = "extra",
    expect: Status = "supported",
    source: str = "",
    hypotheses: Sequence[str] = (),
    given: SearchStrategy[Any] | None = None,
    also: Mapping[str, Callable[[Any], SearchStrategy[Any]]] | None = None,
    cases: Sequence[Case] | Callable[[], Iterable[Case]] | None = None,
    using: Case | None = None,
    witness: Case | None = None,
    decoy: Decoy | None = None,
    scope: str = "",
    note: str = "",
    examples: int | None = None,
    deep: bool = False,
) -> Callable[[Declared], Declared]:
    """Declare that a predicate, which returns or yields comparisons, checks a statement. Decorators stack.

    Args:
        expect: The status that the claim declares. Each run computes the status afresh.
        source: Where the paper states it.
        given: A strategy for the predicate's first argument.
        also: For each further argument, a function from the first argument to a strategy.
        cases: Instead of `given`, every set of arguments to try. With neither, there is one call.
        using: Fixed keyword arguments, so that one predicate can serve a statement and its repair.
        witness: Arguments to try first: for a refuted claim, its counterexample.
        scope: What exactly is proved, vacuous, refuted or checked.
        note: What a reader should know: whether the paper uses a failing case, or what stays open.
        examples: How many instances `given` supplies by default: 100, or 500 in a file of your own.
        deep: Run only on request.

    A predicate with an argument named `seed` receives the run's seed.
    """

    def declare(predicate: Declared) -> Declared:
        declared = Claim(
            id, statement, predicate, kind, expect, source, hypotheses, given, also or {}, cases, using or {},
            witness, decoy, scope, note, examples, deep,
        )  # fmt: skip
        setattr(predicate, CLAIMS_ATTRIBUTE, [declared, *getattr(predicate, CLAIMS_ATTRIBUTE, ())])
        return predicate

    return declare
