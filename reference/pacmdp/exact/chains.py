"""The structure of a finite Markov chain, given as its matrix `[s][s']`."""

from fractions import Fraction
from math import gcd

from pacmdp.model.arrays import Array, densified, stochastic_matrix
from pacmdp.numeric.linear import solve
from pacmdp.numeric.rational import ONE, ZERO, Matrix, Vector, unit_vector


def closed_classes(chain: Array) -> tuple[tuple[int, ...], ...]:
    """The closed irreducible sets C₁, …, C_m of Proposition B.7, ordered by their first states."""
    reach = [
        sum(1 << j for j, mass in enumerate(row) if mass or j == s) for s, row in enumerate(stochastic_matrix(chain))
    ]
    states = range(len(reach))
    for via in states:  # Warshall's closure, on sets held as bits
        reach = [found | reach[via] if found >> via & 1 else found for found in reach]
    classes = {found: tuple(j for j in states if found >> j & 1) for found in set(reach)}
    return tuple(sorted(members for found, members in classes.items() if all(reach[j] == found for j in members)))


def is_irreducible(chain: Array) -> bool:
    return len(closed_classes(chain)[0]) == len(chain)


def periods(chain: Array) -> tuple[int, ...]:
    """The period of each closed class."""
    matrix = stochastic_matrix(chain)

    def period(root: int) -> int:
        # Each edge closes a cycle relative to the breadth-first tree; their lengths generate the period.
        depth, queue, result = {root: 0}, [root], 0
        for s in queue:
            for j in (j for j, mass in enumerate(matrix[s]) if mass):
                if j not in depth:
                    depth[j] = depth[s] + 1
                    queue.append(j)
                result = gcd(result, depth[s] + 1 - depth[j])
        return result

    return tuple(period(members[0]) for members in closed_classes(matrix))


def absorption_probabilities(chain: Array) -> Matrix:
    """h_i(s) of Proposition B.7, as `[i][s]`: the probability of ever reaching closed class i from s."""
    matrix = stochastic_matrix(chain)
    classes, size = closed_classes(matrix), len(matrix)
    recurrent = {s for members in classes for s in members}
    # h is fixed on the recurrent states, and h = P·h on the others.
    system = tuple(unit_vector(size, s) if s in recurrent else _identity_minus(matrix, s) for s in range(size))
    return tuple(solve(system, tuple(Fraction(s in members) for s in range(size))) for members in classes)


def stationary_laws(chain: Array) -> Matrix:
    """The stationary law of each closed class, as `[i][s]`. Every stationary law is a mixture of these."""
    matrix = stochastic_matrix(chain)

    def law(members: tuple[int, ...]) -> Vector:
        rows = [_identity_minus(matrix, s) for s in members]
        balance = tuple(tuple(row[j] for row in rows) for j in members[1:])
        masses = solve(((ONE,) * len(members), *balance), unit_vector(len(members), 0))
        return densified(tuple(zip(members, masses, strict=True)), len(matrix))

    return tuple(law(members) for members in closed_classes(matrix))


def _identity_minus(matrix: Matrix, s: int) -> Vector:
    return tuple((j == s) - mass if mass or j == s else ZERO for j, mass in enumerate(matrix[s]))
