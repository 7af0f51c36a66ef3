"""The structure of a finite Markov chain, in float64."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from pacmdp.fast.elimination import solve_leaky, stationary
from pacmdp.fast.inputs import laws_array
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.numeric.floats import Floats, Integers


def closed_classes(chain: Array) -> tuple[tuple[int, ...], ...]:
    return tuple(tuple(members.tolist()) for members in class_members(_matrix(chain)))


def is_irreducible(chain: Array) -> bool:
    return len(class_members(_matrix(chain))[0]) == len(chain)


def periods(chain: Array) -> tuple[int, ...]:
    matrix = _matrix(chain)

    def period(members: Integers) -> int:
        edges = matrix[np.ix_(members, members)] > 0
        depth = dijkstra(csr_array(edges), indices=[0], unweighted=True)[0].astype(np.int64)
        sources, ends = np.nonzero(edges)
        return int(np.gcd.reduce(depth[sources] + 1 - depth[ends]))

    return tuple(map(period, class_members(matrix)))


def absorption_probabilities(chain: Array) -> Floats:
    matrix = _matrix(chain)
    absorbed = np.array([np.isin(np.arange(len(matrix)), members) for members in class_members(matrix)], float)
    transient = np.flatnonzero(absorbed.sum(axis=0) == 0)
    entering = matrix[transient] @ absorbed.T
    absorbed[:, transient] = solve_leaky(matrix[np.ix_(transient, transient)], entering.sum(axis=1), entering).T
    return absorbed


def stationary_laws(chain: Array) -> Floats:
    return class_laws(_matrix(chain))


def class_members(matrix: Floats) -> list[Integers]:
    """The closed classes of any non-negative matrix, ordered by their first states."""
    sources, ends = np.nonzero(matrix)
    starts = np.searchsorted(sources, np.arange(len(matrix) + 1))
    graph = csr_array((np.ones(len(ends)), ends.astype(np.int32), starts.astype(np.int32)), shape=matrix.shape)
    count, labels = connected_components(graph, connection="strong")
    leaking = set(labels[sources[labels[sources] != labels[ends]]].tolist())
    return sorted((np.flatnonzero(labels == label) for label in range(count) if label not in leaking), key=min)


def class_laws(matrix: Floats) -> Floats:
    classes = class_members(matrix)
    laws = np.zeros((len(classes), len(matrix)))
    for law, members in zip(laws, classes, strict=True):
        law[members] = stationary(matrix.take(members, axis=0).take(members, axis=1))
    return laws


def _matrix(chain: Array) -> Floats:
    size = len(arrays.items(chain, "chain"))
    return laws_array(chain, (size, size), 1, lambda: arrays.stochastic_matrix(chain))
