"""Small models that several tests share."""

from pacmdp import MDP, FiniteRewards, Problem, Target

# Two states; action 0 stays and action 1 switches.
STAY_SWITCH = Problem(
    transitions=[[[1, 0], [0, 1]], [[0, 1], [1, 0]]],
    gamma="1/2",
    epsilon="1/4",
    delta="1/100",
    targets=[Target([0, 0], FiniteRewards([[1, 0]]))],
    omega=[["1/4", "1/4"], ["1/4", "1/4"]],
)
# One action; each state keeps three quarters of its mass.
LAZY_PAIR = MDP([[["3/4", "1/4"]], [["1/4", "3/4"]]], "9/10")
