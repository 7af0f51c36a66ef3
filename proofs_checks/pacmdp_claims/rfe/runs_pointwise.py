"""The two readings of Algorithm 2's last line, on a learner whose run is known in closed form."""

from collections.abc import Iterator
from fractions import Fraction

from pacmdp.checking.claims import Decoy, claim
from pacmdp.checking.comparisons import Comparison, at_most, require
from pacmdp.exact.episodic.constants import count_offset, printed_logarithm
from pacmdp.exact.episodic.covering import insignificant_mass, significant_coverage
from pacmdp.exact.episodic.occupancies import occupancy
from pacmdp.exact.episodic.regrets import coverage_from_regret
from pacmdp.exact.episodic.values import optimal_values
from pacmdp.model.episodic_environments import survival_lock
from pacmdp.model.episodic_mdp import EpisodicMDP, Sizes, Table, action_laws
from pacmdp.numeric.enclosure import Enclosure, enclose, exceeds, log, total
from pacmdp.numeric.rational import ZERO

_OMEGA = Fraction(1, 10**6)


@claim(
    "rfe.alg-2.pointwise-average",
    "Lemma 4.3 holds if (1/T)·Σ πᵗ is read entry by entry, as one Markov policy.",
    kind="remark",
    expect="refuted",
    source="Algorithm 2, line 9",
    hypotheses=["T ≥ 2c/ω", "any online learner, as Lemma 4.3 allows"],
    witness={"horizon": 20, "rotations": 1_428_571_428},
    using={"pointwise": True},
    scope="Only this reading of an ambiguous line, with a contrived learner: on a lock of 20 stages it survives "
    "0, 1, ..., 20 steps in rotation, with no uniform first round. Nothing is random, so the failure has "
    "probability 1.",
    note="The proofs use the other reading, one t for each episode, which is not refuted.",
)
@claim(
    "rfe.alg-2.pointwise-average.repaired",
    "For the same learner, Lemma 4.3 holds if each episode draws one t and follows πᵗ throughout.",
    kind="repair",
    hypotheses=["T ≥ 2c/ω"],
    cases=[{"horizon": horizon, "rotations": 1_428_571_428} for horizon in (2, 5, 10, 20)],
    decoy=Decoy("The same for the entrywise mean", pointwise=True),
)
def rotating_learner(horizon: int, rotations: int, pointwise: bool = False) -> Iterator[Comparison]:
    mdp = survival_lock(horizon).mdp
    policies = [
        [(int(h >= survived), after) for h in range(horizon)] for after in (0, 1) for survived in range(horizon + 1)
    ]
    episodes = rotations * len(policies)
    offset = count_offset(mdp.sizes, printed_logarithm(mdp.sizes, "1/2", "1/10"))
    require(exceeds(Fraction(episodes), 2 * offset / _OMEGA), "T ≥ 2c/ω")
    mixture = _mean(mdp.sizes, [occupancy(mdp, policy) for policy in policies])
    returned = occupancy(mdp, _mean(mdp.sizes, [action_laws(p, mdp.sizes) for p in policies])) if pointwise else mixture
    bound = coverage_from_regret(mdp.sizes, _regret(mdp, mixture, len(policies), rotations, offset), episodes)
    yield at_most(insignificant_mass(mdp, returned, _OMEGA), _OMEGA * bound, "outside ψ")
    yield at_most(significant_coverage(mdp, returned, _OMEGA), bound, "on ψ")


def _mean(sizes: Sizes, tables: list[Table]) -> Table:
    return sizes.tabulate(lambda h, s, a: sum((table[h][s][a] for table in tables), ZERO) / len(tables))


def _regret(mdp: EpisodicMDP, mixture: Table, period: int, rotations: int, offset: Enclosure) -> Enclosure:
    """Eq. 6, from the number n of visits that each triple gets in every rotation."""

    def harmonic(first: Enclosure, step: Fraction, terms: Fraction) -> Enclosure:
        """Σ_{j < terms} 1/(first + j·step), between its integral and that plus its first term."""
        integral = log(1 + terms * step / first) / step
        return Enclosure(integral.lower, (integral + 1 / first).upper)

    def offered(h: int, s: int, a: int) -> Enclosure:
        n = period * mixture[h][s][a]
        if not n:
            return enclose(0)  # unreachable, so no policy collects it
        late, early = (period * harmonic(offset + seen, n, Fraction(rotations)) for seen in (n, ZERO))
        return Enclosure(late.lower, early.upper)

    sizes = mdp.sizes
    sums = sizes.tabulate(offered)
    least = optimal_values(mdp, sizes.tabulate(lambda h, s, a: sums[h][s][a].lower)).expected_return
    most = optimal_values(mdp, sizes.tabulate(lambda h, s, a: sums[h][s][a].upper)).expected_return
    visits = (rotations * period * mixture[h][s][a] for h, s, a in sizes.indices())
    return Enclosure(least, most) - total(harmonic(offset, Fraction(1), n) for n in visits if n)
