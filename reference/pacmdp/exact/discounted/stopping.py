"""The stopping rule and the forcing policy of MR-NaS (Section 5, Appendix C.1)."""

from collections import Counter
from fractions import Fraction

from pacmdp.exact.discounted.relaxed import Deviations, demands, largest_ratio
from pacmdp.model import arrays
from pacmdp.model.arrays import Array, Counts
from pacmdp.model.kernel import Kernel
from pacmdp.model.problem import Problem
from pacmdp.numeric.enclosure import Enclosure, exceeds, exp, log, total
from pacmdp.numeric.rational import Infinity, Scalar


def threshold(counts: Array, delta: Scalar) -> Enclosure:
    """β(N, δ) = log(1/δ) + (S−1)·Σ_{s,a} log(e·(1 + N(s,a)/(S−1))), for `counts` as `[s][a][s']`.

    At S = 1 the formula is 0·∞; its limit, log(1/δ), is returned.
    """
    counts, confidence = _counts(counts), log(1 / arrays.in_open_unit_interval(delta, "delta"))
    freedom = len(counts) - 1
    if freedom == 0:
        return confidence
    visits = Counter(sum(row) for state in counts for row in state)
    return confidence + freedom * total(pairs * (1 + log(1 + Fraction(n, freedom))) for n, pairs in visits.items())


def empirical_kernel(counts: Array) -> Kernel:
    """M_t of Section 5: the observed frequencies. The paper leaves unvisited rows open; they are uniform."""

    def frequencies(row: tuple[int, ...]) -> dict[int, Fraction]:
        weights = row if any(row) else (1,) * len(row)
        visits = sum(weights)
        return {j: Fraction(n, visits) for j, n in enumerate(weights) if n}

    return Kernel([list(map(frequencies, state)) for state in _counts(counts)])


def empirical_problem(problem: Problem) -> Problem:
    """What the stopping rule looks at: M_t from the problem's counts, at accuracy ε/2."""
    return problem.replace(transitions=empirical_kernel(problem.counts), epsilon=problem.epsilon / 2)


def should_stop(problem: Problem, deviations: Deviations | None = None) -> bool:
    """Whether t ≥ U_{ε/2}(N_t/t; M_t)·β(N_t, δ) at the problem's counts (Algorithm 1, line 1).

    U(N/t) = t·U(N), so t cancels. `deviations` are those of `empirical_problem`, if already known.
    """
    visits = tuple(tuple(Fraction(sum(row)) for row in state) for state in problem.counts)
    shortfall = largest_ratio(demands(empirical_problem(problem), deviations), visits)
    beta = threshold(problem.counts, problem.delta)
    return not isinstance(shortfall, Infinity) and not exceeds(shortfall * beta, 1)


def forcing_policy(visits: Array, exponent: Scalar) -> tuple[Enclosure, ...]:
    """π_f(·|s) = softmax(−β_t(s)·N(s,·)) of Appendix C.1, from one state's visits per action.

    β_t(s) = exponent·log N(s) / max(1, max_a N(s,a) − min_b N(s,b)). An unvisited state plays uniformly.
    """
    visits = arrays.each(arrays.whole, visits, "visits")
    exponent = arrays.in_unit_interval(exponent, "exponent")
    temperature = exponent * log(max(1, sum(visits))) / max(1, max(visits) - min(visits))
    weights = [exp(-temperature * (n - min(visits))) for n in visits]
    return tuple(weight / total(weights) for weight in weights)


def _counts(raw: Array) -> Counts:
    return arrays.counts(raw, "counts", *arrays.table_shape(raw, "counts"))
