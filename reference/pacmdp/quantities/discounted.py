"""The quantities of the first paper."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pacmdp import certified, exact, fast
from pacmdp.errors import InputError
from pacmdp.model import arrays
from pacmdp.model.problem import Problem, Target
from pacmdp.model.rewards import listed_rewards
from pacmdp.numeric.enclosure import exceeds
from pacmdp.quantities.table import Answer, Quantity

Backend = Any
"""The module `exact` or `fast`. Twins have the same name and arguments."""
_MOST_EXACT_ENTRIES = 4_000_000


def _twins(name: str, summary: str, evaluate: Callable[[Backend, Problem], Any], sets: bool = False) -> Quantity:
    return Quantity(
        name, "discounted", summary, partial(evaluate, exact), partial(evaluate, fast), over_reward_sets=sets
    )


def _per_target(
    name: str, summary: str, evaluate: Callable[[Backend, Problem, Target], Any], sets: bool = False
) -> Quantity:
    return _twins(name, summary, lambda b, p: [evaluate(b, p, target) for target in p.targets], sets)


def _per_pair(name: str, summary: str, function: str) -> Quantity:
    def evaluate(backend: Backend, p: Problem) -> Any:
        rows = zip(*(k.dense if backend is exact else k.floats for k in (p.transitions, p.alternative)), strict=True)
        return [list(map(getattr(backend, function), ours, theirs)) for ours, theirs in rows]

    return _twins(name, summary, evaluate)


def _certified(
    name: str, summary: str, exactly: Callable[[Problem], Any], in_floats: Callable[[Problem], Any]
) -> Quantity:
    """A supremum over reward sets, whose exact value comes sooner through `certified`."""
    return Quantity(name, "discounted", summary, exactly, in_floats, over_reward_sets=True)


def _values(backend: Backend, p: Problem, target: Target) -> Any:
    batched = exact.values if backend is exact else fast.value
    return batched(p.mdp, target.policy, listed_rewards(target.rewards, p.states))


def _of_top_level_rewards(name: str, summary: str, evaluate: Callable[[Backend, Problem], Any]) -> Quantity:
    def report(backend: Backend, p: Problem) -> Any:
        values = evaluate(backend, p)
        return Answer(p.in_reward_range(values), {"rescaled": values}) if p.has("reward_range") else values

    return _twins(name, summary, report)


def _target_values(backend: Backend, p: Problem) -> Any:
    """These stay on the scale of ε and of `evaluate`, so the user's units go beside them."""
    values = [_values(backend, p, target) for target in p.targets]
    return Answer(values, {"in_reward_range": p.in_reward_range(values)}) if p.has("reward_range") else values


def _deviations(backend: Backend, p: Problem, target: Target) -> Any:
    rewards = listed_rewards(target.rewards, p.states)
    _check_cube(backend, len(rewards) * p.states**2, "deviation")
    batched = exact.deviations if backend is exact else fast.deviation
    return batched(p.mdp, target.policy, rewards)


def _dispersions(backend: Backend, p: Problem, target: Target) -> Any:
    rewards = listed_rewards(target.rewards, p.states)
    batched, paying = exact.dispersions if backend is exact else fast.dispersion, list(filter(any, rewards))
    found = iter(batched(p.mdp, target.policy, paying) if paying else ())
    return [next(found) if any(reward) else None for reward in rewards]


def _check_cube(backend: Backend, entries: int, name: str) -> None:
    arrays.check_entries(entries, name)
    if backend is exact and entries > _MOST_EXACT_ENTRIES:
        cause = f"has {entries:,} entries, which would take gigabytes as exact numbers; use --backend float"
        raise InputError(name, cause)


def _by_state(backend: Backend, name: str, p: Problem, target: Target) -> Any:
    _check_cube(backend, p.states**3, name)
    function = getattr(backend, name)
    return [function(p.mdp, target.policy, s) for s in range(p.states)]


def _u_star(p: Problem) -> Answer:
    best = certified.optimal_allocation(p)
    details = {
        "omega": best.omega,
        "potential": best.potential,
        "communicating": exact.is_communicating(p.transitions),
    }
    return Answer(best.value, details)


def _float_u_star(p: Problem) -> Answer:
    best = certified.float_allocation(p)
    return Answer(best.value, {"omega": best.omega, "settled_exactly": best.settled})


QUANTITIES = [
    _twins("value", "V as [target][reward][s]", _target_values),
    _of_top_level_rewards(
        "action-value",
        "Q as [target][s][a], for the top-level rewards",
        lambda b, p: [b.action_value(p.mdp, target.policy, p.rewards) for target in p.targets],
    ),
    _of_top_level_rewards("optimal-value", "V* as [s]", lambda b, p: b.optimal_value(p.mdp, p.rewards)),
    _twins(
        "optimal-policy",
        "An optimal action per state, the lowest among ties",
        lambda b, p: b.optimal_policy(p.mdp, p.rewards),
    ),
    _per_target("G", "(I − γP^π)⁻¹ as [target][s][s']", lambda b, p, t: b.resolvent(p.mdp, t.policy)),
    _per_target(
        "occupancy",
        "Discounted occupancy as [target][start][s]",
        lambda b, p, t: b.discounted_occupancy(p.mdp, t.policy),
    ),
    _per_target("K", "K(s) as [target][s][i][j]", lambda b, p, t: _by_state(b, "deviation_weights", p, t)),
    _per_target("Gamma", "Γ(s) as [target][s][i][j]", lambda b, p, t: _by_state(b, "deviation_operator", p, t)),
    _per_target("gamma-plus", "Γ₊ as [target][s][s']", lambda b, p, t: b.gamma_plus(p.mdp, t.policy)),
    _per_target("gamma-minus", "Γ₋ as [target][s][s']", lambda b, p, t: b.gamma_minus(p.mdp, t.policy)),
    _per_target("deviation", "ρ as [target][reward][s][s']", _deviations),
    _per_target("span", "sp(V) as [target][reward]", lambda b, p, t: [b.span(v) for v in _values(b, p, t)]),
    _per_target("dispersion", "λ as [target][reward]; null for the zero reward", _dispersions),
    _certified(
        "max-deviation",
        "sup of ‖ρ(s)‖∞ over the rewards, as [target][s]",
        lambda p: certified.deviations(p),
        lambda p: [fast.max_deviation(p.mdp, target) for target in p.targets],
    ),
    _per_pair("KL", "KL(P‖P′) to the alternative, as [s][a]", "kl_divergence"),
    _per_pair("TV", "Total variation to the alternative, as [s][a]", "total_variation"),
    _twins("kl-delta", "kl(δ, 1−δ)", lambda b, p: b.bernoulli_kl(p.delta, 1 - p.delta)),
    _twins(
        "information-rate",
        "Σ ω·KL(P‖P′) at omega and the alternative",
        lambda b, p: b.information_rate(p.transitions, p.alternative, p.omega),
    ),
    _per_target(
        "value-gap",
        "sup of ‖V − V′‖∞ to the alternative, as [target]",
        lambda b, p, t: b.value_gap(p.mdp, t, p.alternative),
        sets=True,
    ),
    _per_target(
        "in-alt",
        "Whether the alternative is in Alt, as [target]",
        lambda b, p, t: b.in_alt(p.mdp, t, p.epsilon, p.alternative),
        sets=True,
    ),
    _certified(
        "largest-gap",
        "sup of ‖V − V′‖∞ over all models, as [target]",
        lambda p: [certified.largest_gap(p.mdp, target) for target in p.targets],
        lambda p: [fast.largest_gap(p.mdp, target) for target in p.targets],
    ),
    _certified(
        "alt-nonempty",
        "Whether some reward has an alternative model, as [target]",
        lambda p: [exceeds(certified.largest_gap(p.mdp, target), 2 * p.epsilon) for target in p.targets],
        lambda p: [fast.alt_nonempty(p.mdp, target, p.epsilon) for target in p.targets],
    ),
    Quantity(
        "alt-member",
        "discounted",
        "A member of Alt with its reward, or null, as [target]",
        lambda p: [exact.alternative_model(p.mdp, target, p.epsilon) for target in p.targets],
        None,
    ),
    _twins("communicating", "Whether the MDP communicates", lambda b, p: b.is_communicating(p.transitions)),
    _twins("aperiodic", "Whether the uniform policy is aperiodic", lambda b, p: b.is_aperiodic(p.transitions)),
    _per_target(
        "closed-classes",
        "Closed classes as [target][class][member]",
        lambda b, p, t: b.closed_classes(b.chain(p.transitions, t.policy)),
    ),
    _per_target(
        "absorption",
        "Absorption probabilities as [target][class][s]",
        lambda b, p, t: b.absorption_probabilities(b.chain(p.transitions, t.policy)),
    ),
    _per_target(
        "stationary",
        "Stationary laws as [target][class][s]",
        lambda b, p, t: b.stationary_laws(b.chain(p.transitions, t.policy)),
    ),
    _twins("navigable", "Whether omega conserves flow", lambda b, p: b.is_navigable(p.transitions, p.omega)),
    _twins(
        "in-omega",
        "Whether omega is in Ω(M): navigable and positive",
        lambda b, p: b.in_omega(p.transitions, p.omega),
    ),
    _twins("induced-policy", "The policy that omega induces, as [s][a]", lambda b, p: b.induced_policy(p.omega)),
    _twins("assumption-3.1", "Whether Assumption 3.1 holds", lambda b, p: b.meets_assumption_3_1(p.transitions)),
    _certified(
        "assumption-4.3",
        "Whether Assumption 4.3 holds",
        lambda p: exact.meets_assumption_4_3(p, certified.deviations(p)),
        lambda p: fast.meets_assumption_4_3(p),
    ),
    Quantity(
        "assumption-5.1",
        "discounted",
        "Whether Assumption 5.1 holds",
        lambda p: certified.meets_assumption_5_1(p),
        None,
    ),
    _certified(
        "demands",
        "The numerators c of U, as [s][a]",
        lambda p: exact.demands(p, certified.deviations(p)),
        lambda p: fast.demands(p),
    ),
    _certified(
        "U",
        "U_ε at omega",
        lambda p: exact.relaxed_time(p, p.omega, certified.deviations(p)),
        lambda p: fast.relaxed_time(p, p.omega),
    ),
    _certified("U-star", "The least U_ε over navigable allocations, with omega", _u_star, _float_u_star),
    Quantity(
        "U-star-cvxpy",
        "discounted",
        "U* by the paper's CVXPY program, unchecked",
        None,
        lambda p: fast.minimax_program(p),
    ),
    _twins("beta", "β(N, δ) at counts", lambda b, p: b.threshold(p.counts, p.delta)),
    _twins("empirical-model", "M_t from counts, as [s][a][s']", lambda b, p: b.empirical_kernel(p.counts)),
    _certified(
        "should-stop",
        "Whether the printed stopping rule fires at counts",
        lambda p: exact.should_stop(p, certified.deviations(exact.empirical_problem(p))),
        lambda p: fast.should_stop(p),
    ),
]
