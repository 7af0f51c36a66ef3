"""What the audit asks of each quantity. A row of the table that is not named here gets the defaults."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, Final

import numpy as np

from pacmdp import certified, exact
from pacmdp.errors import InputError, MissingFieldError, suggestion
from pacmdp.model.files.problems import from_json
from pacmdp.model.problem import Problem
from pacmdp.model.rewards import BallRewards, listed_rewards
from pacmdp.numeric.enclosure import enclose
from pacmdp.numeric.floats import Floats, to_floats
from pacmdp.oracle import optimisers
from pacmdp.oracle.dice import Dice
from pacmdp.oracle.optimisers import Judge
from pacmdp.oracle.recipes import RECIPES
from pacmdp.quantities.table import Quantity, compute, table

FORMULA_RTOL: Final = 1e-6
SOLVER_RTOL: Final = 1e-4
_SAME_IN_BOTH_PAPERS: Final = ("optimal-value",)
_ALWAYS_SENT: Final = {"discounted": ("transitions", "gamma"), "episodic": ("transitions", "start")}


@dataclass(frozen=True)
class Terms:
    reads: tuple[str, ...] | None = None
    """The keys that it needs. By default the reference is asked, which costs one evaluation."""
    optional: tuple[str, ...] = ()
    """Keys that have a default, and are sent all the same."""
    applies: Callable[[Any], bool] = lambda problem: True
    """Whether the paper defines it for this problem."""
    rtol: float = FORMULA_RTOL
    unit: Callable[[Any], float] = lambda problem: 1.0
    """Errors are relative to the largest entry of the answer, or to this if it is larger."""
    graphs: Callable[[Any], Iterable[Floats]] = lambda problem: ()
    """The chains whose undiscounted flows it depends on."""
    threshold: str | None = None
    """A key in which the answer jumps."""
    open_rows: Callable[[Any], Any] | None = None
    """A mask of the rows that the paper leaves open."""
    unordered: bool = False
    """Whether each target's classes may come in any order."""
    judge: Judge | None = None
    """For a value that is one of many right ones."""
    beside: Mapping[str, Judge] = field(default_factory=dict)
    """Optimisers that a reply may carry."""
    most_states: int = 8
    most_cases: int | None = None


@dataclass(frozen=True, eq=False)
class Contract:
    """A quantity of the table, under the name that requests give it."""

    name: str
    quantity: Quantity
    terms: Terms

    @property
    def kind(self) -> str:
        return self.quantity.kind

    @cached_property
    def reads(self) -> tuple[str, ...]:
        if self.terms.reads is not None:
            return self.terms.reads
        sample, keys = RECIPES[self.kind][0].build(Dice("sample")), list(self.terms.optional)
        while True:
            try:
                compute(self.quantity.name, from_json({"kind": self.kind} | {key: sample[key] for key in keys}))
            except MissingFieldError as missing:
                keys.append(missing.place)
            else:
                return tuple(keys)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The keys of its requests."""
        return tuple(dict.fromkeys(self.reads if "lower_bound" in self.reads else _ALWAYS_SENT[self.kind] + self.reads))


@cache
def contracts() -> dict[str, tuple[Contract, ...]]:
    """Every quantity that has an exact backend. Where the papers give a name two meanings, the second is prefixed."""
    found: dict[str, tuple[Contract, ...]] = {}
    for (kind, name), quantity in sorted(table().items(), key=lambda row: (row[0][0], row[1].searches)):
        if quantity.exact is not None:
            label = f"{kind}-{name}" if name in found and name not in _SAME_IN_BOTH_PAPERS else name
            default = Terms(rtol=10 * SOLVER_RTOL, most_states=3, most_cases=6) if quantity.searches else Terms()
            found[label] = (*found.get(label, ()), Contract(label, quantity, _TERMS[kind].get(name, default)))
    return found


def chosen(names: Iterable[str] | str | None, place: str = "only") -> list[str]:
    """Validated names, from a list or a string with commas; all of them for None."""
    if names is None:
        return list(contracts())
    listed = [name.strip() for name in (names.split(",") if isinstance(names, str) else names) if name.strip()]
    if not listed:
        raise InputError(place, "names no quantity")
    for name in listed:
        if name not in contracts():
            raise InputError(place, f"{name!r} is not a quantity that can be audited; {suggestion(name, contracts())}")
    return list(dict.fromkeys(listed))


def _communicates(p: Problem) -> bool:
    return exact.is_communicating(p.transitions)


def _no_zero_over_zero(p: Problem, weights: Any) -> bool:
    """Rounding turns 0/0 into x/0 = ∞, so it is no fair test."""
    starved = [(i, s) for i, target in enumerate(p.targets) for s, a in enumerate(target.actions) if not weights[s][a]]
    norms = certified.deviations(p) if starved else ()
    return all(enclose(norms[i][s]).lower > 0 for i, s in starved)


def _rule_is_defined(p: Problem) -> bool:
    return p.states > 1 and _no_zero_over_zero(exact.empirical_problem(p), np.sum(p.counts, axis=-1))


def _has_no_ball(p: Problem) -> bool:
    return not any(isinstance(target.rewards, BallRewards) for target in p.targets)


def _has_alternatives(p: Problem) -> bool:
    return _has_no_ball(p) and all(exact.alt_nonempty(p.mdp, target, 2 * p.epsilon) for target in p.targets)


def _demand_unit(p: Problem) -> float:
    """The demand of a deviation of 1/1000."""
    return float((p.gamma / (p.epsilon * (1 - p.gamma))) ** 2) * 1e-6


def _best_moves(p: Problem) -> list[Floats]:
    return [p.transitions.floats.max(axis=1)]


def _target_chains(p: Problem) -> list[Floats]:
    return [to_floats(exact.chain(p.transitions, target.policy)) for target in p.targets]


def _massless(table: Any, *axes: int) -> Any:
    return to_floats(table).sum(axis=axes) == 0


_TASK: Final = ("transitions", "gamma", "epsilon", "targets")
_CLASSES: Final = Terms(unordered=True, graphs=_target_chains, most_states=16)
_SIGNIFICANCE: Final = Terms(optional=("significance",), threshold="significance")
_MEMBERSHIP: Final = Terms(optional=("logarithm",), threshold="logarithm")
_PROJECTION: Final = Terms(
    reads=("counts", "rewards", "occupancy", "eta", "epsilon", "delta"),
    applies=lambda p: bool(to_floats(p.occupancy).all()),
    rtol=10 * SOLVER_RTOL,
    most_states=3,
    most_cases=9,
)

_TERMS: Final[dict[str, dict[str, Terms]]] = {
    "discounted": {
        "optimal-value": Terms(beside={"policy": optimisers.discounted_policy}),
        "optimal-policy": Terms(judge=optimisers.discounted_policy),
        "dispersion": Terms(applies=lambda p: all(any(r) for t in p.targets for r in listed_rewards(t.rewards, 2))),
        "in-alt": Terms(threshold="epsilon"),
        "alt-nonempty": Terms(threshold="epsilon"),
        "alt-member": Terms(threshold="epsilon", judge=optimisers.alternatives, applies=_has_no_ball),
        "aperiodic": Terms(applies=_communicates),
        "closed-classes": Terms(unordered=True),
        "absorption": _CLASSES,
        "stationary": _CLASSES,
        "induced-policy": Terms(open_rows=lambda p: _massless(p.omega, -1)),
        "assumption-4.3": Terms(threshold="epsilon"),
        "assumption-5.1": Terms(_TASK, applies=lambda p: _communicates(p) and _has_no_ball(p), graphs=_best_moves),
        "demands": Terms(unit=_demand_unit),
        "U": Terms(applies=lambda p: _no_zero_over_zero(p, p.omega), unit=_demand_unit),
        "U-star": Terms(
            _TASK,
            applies=_communicates,
            rtol=SOLVER_RTOL,
            unit=_demand_unit,
            graphs=_best_moves,
            beside={"omega": optimisers.relaxed_allocation},
            most_states=16,
        ),
        "beta": Terms(applies=lambda p: p.states > 1),
        "empirical-model": Terms(open_rows=lambda p: _massless(p.counts, -1)),
        "should-stop": Terms(applies=_rule_is_defined, threshold="epsilon"),
        "T": Terms(
            (*_TASK, "omega"),
            applies=lambda p: all(map(all, p.omega)) and _has_alternatives(p),
            rtol=10 * SOLVER_RTOL,
            most_states=4,
            most_cases=6,
        ),
        "T-star": Terms(
            _TASK,
            applies=lambda p: _communicates(p) and _has_alternatives(p),
            rtol=100 * SOLVER_RTOL,
            beside={"omega": optimisers.characteristic_allocation},
            most_states=4,
            most_cases=5,
        ),
    },
    "episodic": {
        "optimal-value": Terms(beside={"policy": optimisers.episodic_policy}),
        "induced-policy": Terms(open_rows=lambda p: _massless(p.occupancy, -1, -2)),
        "induced-kernel": Terms(open_rows=lambda p: _massless(p.occupancy, -1)),
        "unprojected-step": Terms(optional=("eta",)),
        "log-barrier-optimum": Terms(
            ("transitions",),
            rtol=SOLVER_RTOL,
            beside={"policy": optimisers.barrier_policy, "occupancy": optimisers.barrier_occupancy},
        ),
        "significant": _SIGNIFICANCE,
        "significant-coverage": _SIGNIFICANCE,
        "insignificant-mass": _SIGNIFICANCE,
        "constants": Terms(unit=lambda p: 0.0),
        "sound-constants": Terms(optional=("reward_count",), unit=lambda p: 0.0),
        "exploration-reward": Terms(unit=lambda p: 0.0),
        "in-confidence-set": _MEMBERSHIP,
        "in-confidence-polytope": _MEMBERSHIP,
        "pessimistic-q": Terms(beside={"policy": optimisers.greedy_policy}),
        "lower-bound-mdp": Terms(("lower_bound",), most_states=16, most_cases=6),
        "table-1": Terms(("transitions", "epsilon"), most_cases=4),
        "projection": _PROJECTION,
        "pinned-projection": _PROJECTION,
    },
}
