"""The second paper's definitions against hand calculations, enumeration and mpmath."""

from fractions import Fraction as F
from itertools import product

import mpmath
import pytest
from hypothesis import given

from pacmdp import INF, InputError
from pacmdp.checking.strategies.episodic import episodic_problems, episodic_sizes, sampled_problems
from pacmdp.exact import episodic as exact
from pacmdp.model.episodic_environments import combination_lock, survival_lock
from pacmdp.model.episodic_mdp import EpisodicMDP, Sizes, uniform_episodic_policy
from pacmdp.numeric.enclosure import precision

mp = mpmath.mp.clone()
mp.dps = 80


def encloses(box, number):
    low, high = (mp.mpf(end.numerator) / end.denominator for end in (box.lower, box.upper))
    return low - mp.mpf(10) ** -70 <= number <= high + mp.mpf(10) ** -70 and high - low < 1e-25


def test_values_and_occupancy_by_hand():
    lock = combination_lock(2, 2, 2)
    best, uniform = exact.optimal_values(lock.mdp, lock.rewards), uniform_episodic_policy(lock.sizes)
    assert best.v == ((F(9, 10), F(19, 10)), (0, 1))
    assert best.best_actions == (((1,), (0,)), ((0, 1), (0,)))
    assert exact.occupancy(lock.mdp, uniform) == (((F(1, 2),) * 2, (0, 0)), ((F(11, 40),) * 2, (F(9, 40),) * 2))
    assert exact.suboptimality(lock.mdp, lock.rewards, uniform) == F(9, 10) - F(9, 40)


def test_float_arguments_give_exact_values():
    assert exact.optimal_values(EpisodicMDP([[[[1.0]]]] * 2), [[[0.1]], [[0.2]]]).expected_return == F(3, 10)


@given(episodic_problems(episodic_sizes(2, 2, 3)))
def test_coverage_is_the_maximum_over_deterministic_policies(p):
    mu, omega = exact.occupancy(p.mdp, uniform_episodic_policy(p.sizes)), F(1, 4)
    rules = list(product(range(p.actions), repeat=p.states))
    others = [exact.occupancy(p.mdp, policy) for policy in product(rules, repeat=p.horizon)]
    pairs = [[(nu[h][s][a], mu[h][s][a]) for h, s, a in p.sizes.indices() if nu[h][s][a]] for nu in others]
    assert exact.coverage(p.mdp, mu) == max(sum(x / y for x, y in pair) for pair in pairs)
    assert exact.significant_coverage(p.mdp, mu, omega) == max(sum(x / y for x, y in z if y > omega) for z in pairs)
    assert exact.insignificant_mass(p.mdp, mu, omega) == max(sum(x for x, y in z if y <= omega) for z in pairs)


def test_missing_a_reachable_triple_is_infinite():
    mdp = survival_lock(2).mdp
    mu = exact.occupancy(mdp, [[0, 0]] * 2)
    assert exact.coverage(mdp, mu) is INF
    assert exact.log_barrier(mdp, mu) is INF
    assert exact.reachable_count(mdp) == 6


@pytest.mark.parametrize(
    ("sizes", "epsilon", "episodes", "agnostic", "free"),
    [
        ((2, 2, 2), "1/2", 236_933_236, 614_130_946_080, 4_913_047_568_633),
        ((3, 2, 3), "1/4", 11_759_265_080, 27_093_346_744_164, 325_120_160_929_968),
        ((10, 4, 10), "1/10", 336_974_581_247_261, 174_687_622_918_579_692, 6_987_504_916_743_187_670),
    ],
)
def test_printed_constants(sizes, epsilon, episodes, agnostic, free):
    (S, A, H), e = sizes, mp.mpf(epsilon)
    found, l0 = exact.printed_constants(Sizes(*sizes), epsilon, "1/10", "agnostic"), mp.log(10 * S * A * H / e)
    assert found.episodes == episodes == int(mp.ceil(7080 * S**2 * A * H**4 * l0**3 / e))
    assert found.samples == agnostic == int(mp.ceil(81 * 9440 * 48 * S * A * H**3 * l0**3 / e**2))
    assert exact.printed_constants(Sizes(*sizes), epsilon, "1/10", "free").samples == free
    assert encloses(found.l0, l0)
    assert encloses(found.c, 4 * S * H**2 * l0)
    assert encloses(found.significance, e / (885 * S * A * H**2 * l0**2))
    assert encloses(found.eta, mp.sqrt(4 * H**2 * l0 * mp.log(S * A) / (A * mp.log(episodes))))


def test_counts_are_rounded_exactly_at_any_size():
    found = exact.printed_constants(Sizes(2, 2, 2), "1e-25", "1/10", "free")
    assert found.samples == int(mp.ceil(81 * 28320 * 64 * 64 * mp.log(80 * mp.mpf(10) ** 25) ** 3 * 10**50))


@pytest.mark.parametrize(("setting", "rewards"), [("agnostic", 7), ("free", 1)])
def test_sound_logarithm_is_a_fixed_point(setting, rewards):
    found = exact.sound_constants(Sizes(3, 2, 3), "1/4", "1/10", setting, reward_count=7)
    logarithm = mp.log(16 * rewards * 9 * 2 * 3 * found.episodes * 10)
    assert encloses(found.l0, logarithm)
    assert found.episodes == int(mp.ceil(7080 * 9 * 2 * 81 * logarithm**3 * 4))


@pytest.mark.parametrize(("epsilon", "message"), [(16, "not positive"), ("15.999", "T = 1")])
def test_constants_refuse_an_epsilon_that_leaves_them_undefined(epsilon, message):
    with pytest.raises(InputError, match=message):
        exact.printed_constants(Sizes(2, 2, 2), epsilon, "1/2", "free")


def test_confidence_set_by_hand():
    box = exact.confidence_set([[[[2_500, 7_500]], [[0, 0]]]], 4)
    radius = 2 * F(1, 100) + F(56, 30_000)
    assert box.centre == ((((F(1, 4), F(3, 4)),), ((0, 0),)),)
    assert (box.radius[0][0][0][0].lower, box.radius[0][1][0][0].upper) == (radius, F(56, 3))
    for shift, inside in [(radius, True), (-radius, True), (radius + F(1, 10**30), False)]:
        row = [F(1, 4) + shift, F(3, 4) - shift]
        assert box.contains([[[row], [[1, 0]]]]) is inside
        assert box.admits([[[[p / 2 for p in row]], [["1/2", 0]]]]) is inside
    assert not box.admits([[[["1/8", "3/8"]], [[0, 0]]]])


def test_eq_14_needs_flow_to_balance():
    box = exact.confidence_set([[[[0, 0]]] * 2] * 2, 1)
    first = [[[0, 1]], [[0, 0]]]
    assert box.admits([first, [[[0, 0]], [[1, 0]]]])
    assert not box.admits([first, first])


def test_exploration_rewards():
    assert exact.exploration_rewards([[[[0], [3]]]], 2) == (((F(1, 2), F(1, 5)),),)


@given(sampled_problems())
def test_algorithm_4_against_mpmath(p):
    plan = exact.pessimistic_plan(p.counts, p.rewards, p.setting, exact.printed_logarithm(p.sizes, p.epsilon, p.delta))
    k = {"agnostic": 48, "free": 64 * p.states}[p.setting] * mp.log(mp.convert(p.sizes.triples / p.delta / p.epsilon))
    later = [0] * p.states
    for h in reversed(range(p.horizon)):
        q = [[0] * p.actions for _ in range(p.states)]
        for s, a in product(range(p.states), range(p.actions)):
            n = sum(p.counts[h][s][a])
            law = [mp.mpf(count) / max(n, 1) for count in p.counts[h][s][a]]
            mean = mp.fdot(law, later)
            variance = mp.fdot(law, [(v - mean) ** 2 for v in later])
            b = min(mp.sqrt(k * variance / n) + k * p.horizon / n, p.horizon) if n else p.horizon
            q[s][a] = max(mp.convert(p.rewards[h][s][a]) + mean - b, 0)
            assert encloses(plan.penalties[h][s][a], b)
            assert encloses(plan.q[h][s][a], q[s][a])
        later = list(map(max, q))
        for s, row in enumerate(q):
            assert plan.best_actions[h][s] == tuple(a for a, x in enumerate(row) if later[s] - x < 1e-60)


def test_ties_are_proved_or_reported():
    n = 10**6
    counts = [[[[n, 0], [0, n]]] * 2, [[[n, 0], [0, n]]] * 2]
    mirrored = exact.pessimistic_plan(
        counts, [[[1, 1]] * 2] * 2, "agnostic", exact.sound_logarithm(Sizes(2, 2, 2), 0.1, 9)
    )
    assert (mirrored.best_actions[0][0], mirrored.undecided) == ((0, 1), ())

    def nearly_tied():
        logarithm = exact.printed_logarithm(Sizes(1, 2, 1), "1/2", "1/2")
        return exact.pessimistic_plan([[[[n], [n]]]], [[[1 - F(1, 10**60), 1]]], "agnostic", logarithm)

    assert (nearly_tied().best_actions, nearly_tied().undecided) == ((((0, 1),),), ((0, 0),))
    with precision(256):
        assert (nearly_tied().policy, nearly_tied().undecided) == (((1,),), ())


def test_divergences_and_steps():
    x, y = (F(1, 4), F(3, 4), F(0)), (F(1, 2), F(1, 4), F(1, 2))
    entropic = mp.log(0.5) / 4 + 3 * mp.log(3) / 4 + 0.25
    assert encloses(exact.entropic_divergence(x, y), entropic)
    assert encloses(exact.bregman_divergence(exact.Entropy(), x, y), entropic)
    assert encloses(exact.bregman_divergence(exact.Euclidean(), x, y), mp.mpf(9) / 32)
    assert exact.entropic_divergence(y, x) is INF
    assert exact.cube_step(x, (F(1), F(1), F(-1)), F(1, 2)) == (F(3, 4), 1, 0)
    assert encloses(exact.simplex_step(x, (F(1), F(0), F(0)), F(2))[0], mp.e**2 / (mp.e**2 + 3))
    assert encloses(exact.tilted_occupancy([[[["1/4"], ["3/4"]]]], [[[0, 1]]], 2)[0][0][1][0], 3 * mp.e**2 / 4)


def test_regret_can_be_negative():
    bandit, pulls = EpisodicMDP([[[[1], [1]]]]), [0, 1, 1, 0]
    rewards = [exact.exploration_rewards([[[[pulls[:t].count(a)] for a in (0, 1)]]], 8) for t in range(4)]
    assert exact.regret(bandit, rewards, [[[a]] for a in pulls]) == F(-1, 90)


def test_regret_split_by_hand():
    lock = combination_lock(2, 2, 2)
    hopeful = combination_lock(2, 2, 2, slip=0).mdp
    split = exact.regret_split(lock.mdp, [lock.rewards], [exact.transition_occupancy(hopeful, [[1, 0]] * 2)])
    assert (split.dynamics, split.policy) == (F(1, 10), F(-1, 10))


def test_regret_bounds():
    sizes = Sizes(2, 3, 5)
    expected = 2 * mp.sqrt(7 * 5 * mp.log(6) * 11) + mp.sqrt(360 * 7 * 300 * 169 * 11) + 300 * 7 * 1500 * 169
    assert encloses(exact.regret_bound(sizes, F(7), F(11), F(13)), expected)
    assert encloses(exact.coverage_from_regret(sizes, F(2), 9), 6 + 300 * mp.log(9))


def test_event_probability():
    mdp, policy = survival_lock(3).mdp, [[["2/3", "1/3"]] * 2] * 3
    assert exact.event_probability(mdp, policy, {}) == 1
    assert exact.event_probability(mdp, policy, {2: {(0, 1)}}) == F(4, 27)
    assert exact.event_probability(mdp, policy, {0: {(0, 0)}, 2: {(1, 0), (1, 1)}}) == F(2, 9)
