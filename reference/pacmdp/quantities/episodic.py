"""The quantities of the second paper that need no learner."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

from pacmdp.errors import AccuracyError
from pacmdp.exact import episodic as exact
from pacmdp.fast import episodic as fast
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.numeric.enclosure import Enclosure, Real, TooWideError, enclose, precision, working_bits
from pacmdp.numeric.floats import to_floats
from pacmdp.quantities.table import Answer, Quantity

Backend = Any
"""The module `exact.episodic` or `fast.episodic`. Twins have the same name and arguments."""

_TIE_BREAKING_PRECISION = 4


def logarithm_of(p: EpisodicProblem) -> Enclosure:
    """The file's `logarithm`, else ℓ₀ as printed."""
    return enclose(p.logarithm) if p.has("logarithm") else exact.printed_logarithm(p.sizes, p.epsilon, p.delta)


def eta_of(p: EpisodicProblem) -> Real:
    """The file's `eta`, else that of Algorithm 2, which is the same in both settings."""
    return p.eta if p.has("eta") else exact.constants_with(p.sizes, p.epsilon, "free", partial(logarithm_of, p)).eta


def _twins(name: str, summary: str, evaluate: Callable[[Backend, EpisodicProblem], Any]) -> Quantity:
    return Quantity(name, "episodic", summary, partial(evaluate, exact), partial(evaluate, fast))


def _exactly(name: str, summary: str, evaluate: Callable[[EpisodicProblem], Any]) -> Quantity:
    return Quantity(name, "episodic", summary, evaluate, None)


def _constants(name: str, summary: str, evaluate: Callable[[EpisodicProblem], exact.Constants]) -> Quantity:
    def rounded(p: EpisodicProblem) -> dict[str, int | float]:
        return {key: x if isinstance(x, int) else float(to_floats(x)) for key, x in vars(evaluate(p)).items()}

    return Quantity(name, "episodic", summary, lambda p: vars(evaluate(p)), rounded)


def _staged(p: EpisodicProblem, table: Any, details: dict[str, Any] | None = None) -> Answer:
    """V or Q by stage. With a `reward_range` it is in the user's units, and so is the return."""
    details = details or {}
    if not p.has("reward_range"):
        return Answer(table, details)
    if "return" in details:
        details["return"] = p.reward_range.convert(details["return"], p.horizon)
    layers = [p.reward_range.convert(layer, p.horizon - h) for h, layer in enumerate(table)]
    return Answer(tuple(layers) if isinstance(table, tuple) else to_floats(layers), details | {"rescaled": table})


def _gap(backend: Backend, p: EpisodicProblem) -> Any:
    gap = backend.suboptimality(p.mdp, p.rewards, p.policy)
    return Answer(p.reward_range.convert(gap, 0), {"rescaled": gap}) if p.has("reward_range") else gap


def _policy_value(backend: Backend, p: EpisodicProblem) -> Answer:
    values = backend.policy_values(p.mdp, p.rewards, p.policy)
    return _staged(p, values.v, {"return": values.expected_return})


def _optimal_value(backend: Backend, p: EpisodicProblem) -> Answer:
    values = backend.optimal_values(p.mdp, p.rewards)
    return _staged(p, values.v, {"return": values.expected_return, "policy": values.greedy_policy})


def _measure(backend: Backend, p: EpisodicProblem) -> Any:
    """The occupancy of the file's policy, as a measure to divide by."""
    mu = backend.occupancy(p.mdp, p.policy)
    if backend is fast and (mu[fast.reachable(p.mdp, p.policy)] < fast.SMALLEST_MASS).any():
        raise AccuracyError("an occupancy is too small for float64; use the exact backend")
    return mu


def _with_significance(backend: Backend, p: EpisodicProblem) -> tuple[Any, Fraction]:
    """That occupancy, and a rational that splits it as ω does."""
    mu = _measure(backend, p)
    if p.has("significance"):
        return mu, p.significance
    omega = exact.significance_threshold(p.sizes, p.epsilon, logarithm_of(p))
    if backend is exact and exact.significant(mu, omega.lower) != exact.significant(mu, omega.upper):
        raise TooWideError("an occupancy lies inside the enclosure of ω")
    return mu, omega.lower


def _coverage(backend: Backend, p: EpisodicProblem) -> Answer:
    optimum = exact.reachable_count(p.mdp) if backend is exact else int(fast.reachable(p.mdp).sum())
    return Answer(backend.coverage(p.mdp, _measure(backend, p)), {"optimum": optimum})


def _barrier_optimum(p: EpisodicProblem) -> Answer:
    from pacmdp.certified.barrier import barrier_optimum

    optimum = barrier_optimum(p.mdp)
    return Answer(optimum.value, {"occupancy": optimum.occupancy, "policy": optimum.policy})


def _float_barrier_optimum(p: EpisodicProblem) -> Answer:
    optimum = fast.barrier_optimum(p.mdp)
    return Answer(optimum.barrier, {"occupancy": optimum.occupancy, "policy": optimum.policy})


def _plan(backend: Backend, p: EpisodicProblem) -> Any:
    return backend.pessimistic_plan(p.counts, p.rewards, p.setting, logarithm_of(p))


def _pessimistic_q(backend: Backend, p: EpisodicProblem) -> Answer:
    plan = _plan(backend, p)
    if backend is fast:
        return Answer(plan.q, {"policy": plan.policy})
    if plan.undecided:
        with precision(_TIE_BREAKING_PRECISION * working_bits()):
            plan = _plan(backend, p)
    return Answer(plan.q, {"policy": plan.policy, "best_actions": plan.best_actions, "undecided": plan.undecided})


def _exploration_reward(p: EpisodicProblem) -> Any:
    return exact.exploration_rewards(p.counts, exact.count_offset(p.sizes, logarithm_of(p)))


def _regret(p: EpisodicProblem) -> Answer:
    split = exact.regret_split(p.mdp, p.reward_sequence, p.iterates)
    policies = [exact.induced_policy(exact.marginal(mu)) for mu in p.iterates]
    parts = {"dynamics_part": split.dynamics, "policy_part": split.policy}
    return Answer(exact.regret(p.mdp, p.reward_sequence, policies), parts)


def _lower_bound_mdp(p: EpisodicProblem) -> Answer:
    hard = p.lower_bound
    details = {"route": hard.route, "leaves": list(hard.leaf_states), "sinks": list(hard.sink_states)}
    return Answer(EpisodicProblem(transitions=hard.mdp.transitions, rewards=hard.rewards), details)


def _root_events(p: EpisodicProblem) -> list[dict[str, Fraction]]:
    at_root = [layer[0] for layer in exact.occupancy(p.mdp, p.policy)]
    return [
        {name: sum((masses[a] for _, a in pairs), Fraction(0)) for name, pairs in vars(events).items()}
        for masses, events in zip(at_root, exact.root_events(p.mdp, p.rewards), strict=True)
    ]


def _table_1(p: EpisodicProblem) -> Answer:
    rows, formulas = [], []
    for rate in exact.TABLE_1:
        rows.append({"setting": rate.setting, "source": rate.source, **rate.at(p.sizes, p.epsilon)})
        formulas.append({name: str(term) for name, term in rate.terms.items()})
    return Answer(rows, {"formulas": formulas})


QUANTITIES = [
    _twins("value", "V^π of `policy`, as [h][s]", _policy_value),
    _twins(
        "q", "Q^π of `policy`, as [h][s][a]", lambda b, p: _staged(p, b.policy_values(p.mdp, p.rewards, p.policy).q)
    ),
    _twins("optimal-value", "V* as [h][s], with an optimal policy", _optimal_value),
    _twins("optimal-q", "Q* as [h][s][a]", lambda b, p: _staged(p, b.optimal_values(p.mdp, p.rewards).q)),
    _twins("gap", "The suboptimality of `policy`", _gap),
    _twins("occupancy", "μ^π of `policy`, as [h][s][a]", lambda b, p: b.occupancy(p.mdp, p.policy)),
    _twins(
        "transition-occupancy",
        "μ^π of `policy`, as [h][s][a][s']",
        lambda b, p: b.transition_occupancy(p.mdp, p.policy),
    ),
    _twins("reachable", "[h][s][a]: whether some policy visits the triple", lambda b, p: b.reachable(p.mdp)),
    _exactly(
        "is-occupancy",
        "Whether `occupancy`, summed over s', is in Λ (Eqs. 1 and 2, and the start law)",
        lambda p: exact.is_occupancy(p.mdp, exact.marginal(p.occupancy)),
    ),
    _twins(
        "induced-policy",
        "The policy of `occupancy` (Eqs. 3 and 10), as [h][s][a]",
        lambda b, p: b.induced_policy(b.marginal(p.occupancy)),
    ),
    _twins("induced-kernel", "The kernel of `occupancy` (Eq. 10)", lambda b, p: b.induced_kernel(p.occupancy)),
    _exactly(
        "divergence",
        "The entropic Bregman divergence D(`comparator`‖`occupancy`) of Section A.1",
        lambda p: exact.entropic_divergence(exact.flattened(p.comparator), exact.flattened(p.occupancy)),
    ),
    _exactly(
        "unprojected-step",
        "`occupancy`·exp(η·`rewards`): the step of Eq. 13 before its projection",
        lambda p: exact.tilted_occupancy(p.occupancy, p.rewards, eta_of(p)),
    ),
    _twins(
        "log-barrier",
        "−Σ ln μ^π of `policy` over reachable triples (Eq. 4)",
        lambda b, p: b.log_barrier(p.mdp, _measure(b, p)),
    ),
    Quantity(
        "log-barrier-optimum", "episodic", "The minimum of Eq. 4, with μ*", _barrier_optimum, _float_barrier_optimum
    ),
    _twins("coverage", "max over π' of Σ μ^π'/μ^π for `policy` (Eq. 5)", _coverage),
    _twins(
        "significant",
        "[h][s][a]: whether μ^π > ω for `policy` (Definition 4.1)",
        lambda b, p: b.significant(*_with_significance(b, p)),
    ),
    _twins(
        "significant-coverage",
        "The first sum of Theorem 4.2 for `policy`, at its largest",
        lambda b, p: b.significant_coverage(p.mdp, *_with_significance(b, p)),
    ),
    _twins(
        "insignificant-mass",
        "The second sum of Theorem 4.2 for `policy`, at its largest",
        lambda b, p: b.insignificant_mass(p.mdp, *_with_significance(b, p)),
    ),
    _constants(
        "constants",
        "ℓ₀, c, ω, η, T and N as printed, as {l0, c, significance, eta, episodes, samples}",
        lambda p: exact.constants_with(p.sizes, p.epsilon, p.setting, partial(logarithm_of, p)),
    ),
    _constants(
        "sound-constants",
        "`constants`, with a logarithm that covers T and the reward class",
        lambda p: exact.sound_constants(p.sizes, p.epsilon, p.delta, p.setting, p.reward_count),
    ),
    _exactly("exploration-reward", "Algorithm 2's λ = 1/(c + N) from `counts`, as [h][s][a]", _exploration_reward),
    _twins("empirical-kernel", "P̂ from `counts`, as [h][s][a][s']", lambda b, p: b.empirical_kernel(p.counts)),
    _twins(
        "confidence-radius",
        "The radii of Eq. 12 from `counts`, as [h][s][a][s']",
        lambda b, p: b.confidence_radii(p.counts, logarithm_of(p)),
    ),
    _exactly(
        "in-confidence-set",
        "Whether `transitions` is in the set of Eq. 11 around `counts`",
        lambda p: exact.confidence_set(p.counts, logarithm_of(p)).contains([k.dense for k in p.transitions]),
    ),
    _exactly(
        "in-confidence-polytope",
        "Whether `occupancy` meets Eq. 14 for `counts`",
        lambda p: exact.confidence_set(p.counts, logarithm_of(p)).admits(p.occupancy),
    ),
    _twins("penalty", "Algorithm 4's b (Eq. 15 or 16), as [h][s][a]", lambda b, p: _plan(b, p).penalties),
    _twins("pessimistic-q", "Algorithm 4's Q̂ as [h][s][a], with its policy", _pessimistic_q),
    _twins("pessimistic-value", "Algorithm 4's V̂ as [h][s]", lambda b, p: _plan(b, p).v),
    _exactly("regret", "Eq. 6 for the policies of `iterates` on `reward_sequence`: a number", _regret),
    _exactly("lower-bound-mdp", "The MDP and reward of Appendix C that `lower_bound` describes", _lower_bound_mdp),
    _exactly("root-events", "[h]: the chances of S∩A and S∩Ā (Definition C.6) under `policy`", _root_events),
    _exactly("table-1", "Table 1's rows at the file's sizes and ε, each as {setting, source, and its terms}", _table_1),
]
