"""Ready-made problems to start from."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, Final

from pacmdp import exact, fast
from pacmdp.errors import InputError, suggestion
from pacmdp.model import arrays, environments, episodic_environments
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.model.kernel import Kernel
from pacmdp.model.mdp import MDP
from pacmdp.model.problem import Problem, Target
from pacmdp.model.rewards import FiniteRewards, FreeRewards
from pacmdp.numeric.rational import ZERO, Scalar, unit_vector

_LARGEST_PLANNED_EXACTLY: Final = 100
# Each environment, its default size, and the action that Appendix C.4 rewards in the last state.
_ENVIRONMENTS: Final[dict[str, tuple[Callable[..., Kernel], int, int]]] = {
    "riverswim": (environments.riverswim, 5, 1),
    "forked-riverswim": (environments.forked_riverswim, 3, 1),
    "double-chain": (environments.double_chain, 2, 1),
    "narms": (environments.n_arms, 4, -1),
}
_HAVE_VARIANTS: Final = ("forked-riverswim", "narms")
# Each takes the number of states, the horizon and the chance to slip.
_EPISODIC: Final[dict[str, Callable[[int, int, Fraction], EpisodicProblem]]] = {
    "lock": lambda states, horizon, slip: episodic_environments.combination_lock(states, 2, horizon, slip),
    "chain": episodic_environments.chain,
}
NAMES: Final = (*_ENVIRONMENTS, "example-4.6", *_EPISODIC)


def example(
    name: str,
    *,
    size: int | None = None,
    p: Scalar | None = None,
    variant: str | None = None,
    rewards: str | None = None,
) -> Problem | EpisodicProblem:
    """A problem on one of the papers' environments, with γ = 9/10, ε = 1/10, δ = 1/100 and a uniform ω.

    The target is the single policy of Appendix C.4. `rewards` is "free" (the default) or "one", a reward of
    1 in the last state. Example 4.6 keeps its own ε and reward, and `p` is its p₂. "lock" and "chain" are
    episodic, with `size` states and stages, ε = 1/2 and δ = 1/10.
    """
    spellings = {known.replace("-", ""): known for known in NAMES}
    known = spellings.get(name.lower().replace("-", "").replace("_", ""))
    if known is None:
        raise InputError("example", f"unknown name {name!r}; {suggestion(name, NAMES)}")
    if known in _EPISODIC:
        if variant is not None or rewards is not None:
            raise InputError(known, "has no variants, and a fixed reward")
        size, advance = 4 if size is None else size, arrays.in_unit_interval("9/10" if p is None else p, "p")
        return _EPISODIC[known](size, size, 1 - advance).replace(epsilon="1/2", delta="1/10", setting="free")
    options: dict[str, Any] = {} if variant is None else {"variant": environments.as_variant(variant)}
    if known in _ENVIRONMENTS:
        problem = _on_environment(known, size, environments.DEFAULT_P if p is None else p, options, rewards or "free")
    elif size is None and rewards is None:
        problem = environments.example_4_6("1/2" if p is None else p, **options)
    else:
        raise InputError(known, "has a fixed size and a fixed reward")
    uniform = Fraction(1, problem.states * problem.actions)
    return problem.replace(delta="1/100", omega=[[uniform] * problem.actions] * problem.states)


def _on_environment(name: str, size: int | None, p: Scalar, options: dict[str, Any], rewards: str) -> Problem:
    if rewards not in ("free", "one"):
        raise InputError("rewards", f'expected "free" or "one", got {rewards!r}')
    build, default_size, goal_action = _ENVIRONMENTS[name]
    kernel = build(default_size if size is None else size, p, **(options if name in _HAVE_VARIANTS else {}))
    mdp, last = MDP(kernel, "9/10"), kernel.states - 1
    goal = [(ZERO,) * kernel.actions] * last + [unit_vector(kernel.actions, goal_action % kernel.actions)]
    small = kernel.states <= _LARGEST_PLANNED_EXACTLY
    policy = exact.optimal_policy(mdp, goal) if small else fast.optimal_policy(mdp, goal).tolist()
    target = Target(policy, FreeRewards() if rewards == "free" else FiniteRewards([unit_vector(last + 1, last)]))
    return Problem(transitions=kernel, gamma=mdp.gamma, epsilon="1/10", targets=[target], rewards=goal)
