"""Section 3: the setting."""

from pacmdp import Decoy, Problem, claim, exact, holds, require
from pacmdp.checking.strategies.discounted import problems
from pacmdp_claims.mrpe.tasks import Checks


@claim(
    "mrpe.prose-3.1.self-loop",
    "In a communicating MDP, one pair with P(s|s,a) > 0 makes the uniform policy aperiodic.",
    kind="remark",
    source="Section 3.1, after Assumption 3.1",
    hypotheses=["M communicates", "some P(s|s,a) > 0"],
    given=problems(),
    decoy=Decoy("Every communicating MDP is aperiodic", needs_loop=False),
)
def self_loop(problem: Problem, needs_loop: bool = True) -> Checks:
    require(exact.is_communicating(problem.transitions), "M communicates")
    loops = (s in dict(row) for s, state in enumerate(problem.transitions.rows) for row in state)
    require(any(loops) or not needs_loop, "some P(s|s,a) > 0")
    yield holds(exact.is_aperiodic(problem.transitions), "aperiodic")
