"""Our own backend as a subject of the audit: as it is, and with one fault planted."""

from functools import partial
from pathlib import Path

import numpy as np

import pacmdp
from pacmdp.oracle.comparing import approximate
from pacmdp.oracle.contracts import contracts


def backend(name, problem):
    """The float backend's reply, or the exact one's where there is no other."""
    (quantity,) = (contract.quantity for contract in contracts()[name] if contract.kind == problem["kind"])
    answer = pacmdp.compute(quantity.name, pacmdp.from_json(problem), backend="float" if quantity.fast else "exact")
    reply = answer.to_json()
    if name == "lower-bound-mdp":
        reply["value"]["transitions"] = [layer.floats.tolist() for layer in answer.value.transitions]
    if name == "alt-member":
        for member, found in zip(reply["value"], answer.value, strict=True):
            if member:
                member["transitions"] = found.transitions.dense
    return reply


def right(name):
    return partial(backend, name)


def _array(change):
    return lambda table: change(np.array(table)).tolist()


def _first_of(axis):
    return _array(lambda x: np.broadcast_to(np.take(x, [0], axis), x.shape))


def _each_target(change):
    return lambda targets: [target | change(target) for target in targets]


def _one_hot(target):
    corners = {"kind": "finite", "vectors": np.eye(len(target["policy"])).tolist()}
    return {"rewards": corners} if target["rewards"]["kind"] == "free" else {}


_NEXT_STATES = _array(lambda x: np.roll(x, 1, -1))

MISREADINGS = {
    "next states shifted": ("transitions", _NEXT_STATES),
    "every action moves as the first": ("transitions", _first_of(-2)),
    "gamma squared": ("gamma", lambda gamma: gamma**2),
    "epsilon doubled": ("epsilon", lambda epsilon: 2 * epsilon),
    "delta halved": ("delta", lambda delta: delta / 2),
    "policy ignored": ("targets", _each_target(lambda target: {"policy": [0] * len(target["policy"])})),
    "cube taken for its one-hot corners": ("targets", _each_target(_one_hot)),
    "actions of omega reversed": ("omega", _array(lambda x: np.flip(x, -1))),
    "one pseudo-count": ("counts", _array(lambda x: x + 1)),
    "counts held in 32 bits": ("counts", _array(lambda x: x % 2**31)),
    "rewards of the first action": ("rewards", _first_of(-1)),
    "alternative shifted": ("alternative", _NEXT_STATES),
    "policy of the first stage": ("policy", _first_of(0)),
    "occupancy of the first stage": ("occupancy", _first_of(0)),
    "settings swapped": ("setting", lambda setting: "free" if setting == "agnostic" else "agnostic"),
    "eta halved": ("eta", lambda eta: eta / 2),
    "significance doubled": ("significance", lambda omega: 2 * omega),
    "logarithm doubled": ("logarithm", lambda logarithm: 2 * logarithm),
    "leaf ignored": ("lower_bound", lambda instance: instance | {"leaf": 1 - instance["leaf"]}),
}

_SIZES_ONLY = ("constants", "sound-constants", "table-1", "divergence")
_LISTS_CORNERS = ("value", "deviation", "span", "dispersion")
_READS_NO_SET = ("action-value", "G", "occupancy", "K", "Gamma", "gamma-plus", "gamma-minus")
_PEAKS_AT_A_CORNER = ("largest-gap", "alt-nonempty", "alt-member")
_CHAINS = ("closed-classes", "absorption", "stationary")

NO_FAULT = {
    "next states shifted": _SIZES_ONLY,
    "every action moves as the first": _SIZES_ONLY,
    "gamma squared": ("K",),
    "epsilon doubled": ("assumption-5.1",),
    "cube taken for its one-hot corners": _LISTS_CORNERS + _READS_NO_SET + _PEAKS_AT_A_CORNER + _CHAINS,
}
"""Where a misreading cannot change the answer."""

UNSEEN = {
    "gamma squared": ("assumption-5.1",),
    "cube taken for its one-hot corners": ("assumption-5.1",),
}
"""Real faults that the default cases do not always show. docs/audit.md lists them."""


SLIPS = [
    ("value", "_resolvent(transitions, gamma, t).T for", "_resolvent(transitions, gamma, t) for"),
    ("deviation", "(_chain(transitions, target) @ resolvent)[:, None]", "resolvent[:, None]"),
    ("gamma-minus", "[-_operator(", "[_operator("),
    ("max-deviation", "np.abs(rows @", "(rows @"),
    ("in-alt", "continuous and gap", "gap"),
    ("in-alt", "(transitions > 0) & (alternative == 0)", "(transitions > 0) != (alternative > 0)"),
    ("alt-nonempty", "gamma / (1 - gamma) * eye", "1 / (1 - gamma) * eye"),
    ("U", "np.maximum.at", "np.add.at"),
    ("U", "needs[needs > 0] / omega[needs > 0]", "needs[omega > 0] / omega[omega > 0]"),
    *(
        (name, *edit)
        for name in ("demands", "U", "U-star", "should-stop")
        for edit in (
            (
                'np.maximum.at(squares, (states, target["policy"]), norms**2)',
                'squares[states, target["policy"]] = norms**2',
            ),
            ("_listed(target, rows.shape[-1]).T", "_listed(target, rows.shape[-1])[:4].T"),
        )
    ),
    ("U-star", "A_eq=flow,", "A_eq=0 * flow,"),
    ("beta", "counts.sum(axis=2) / freedom", "counts.sum(axis=2) / len(counts)"),
    ("beta", "(1 + np.log1p(counts.sum(axis=2) / freedom))", "(counts.any(2) + np.log1p(counts.sum(2) / freedom))"),
    ("should-stop", "gamma, epsilon / 2, targets", "gamma, epsilon, targets"),
    ("optimal-value", "transitions[::-1], rewards[::-1]", "transitions, rewards[::-1]"),
    ("pessimistic-q", "np.maximum(rewards[h] + mean - penalty, 0)", "rewards[h] + mean - penalty"),
    ("pessimistic-q", "scale * horizon / visits", "scale * (horizon - h) / visits"),
    ("pessimistic-q", "64 * states) * math.log", "64) * math.log"),
    ("constants", "28320 * 64 * states", "28320 * 64"),
]
"""Edits of the NumPy example: (quantity, right text, wrong text)."""


def _slipped(name, old, new):
    source = (Path(__file__).parents[1] / "docs" / "examples" / "numpy_implementation.py").read_text(encoding="utf-8")
    assert source.count(old) == 1
    namespace = {"__name__": "slipped"}
    exec(source.replace(old, new), namespace)
    return namespace[name.replace("-", "_")]


def _misread(name, key, change, problem):
    try:
        return {"value": backend(name, problem | {key: change(problem[key])})["value"]}
    except (pacmdp.PacmdpError, KeyError):
        return NotImplemented  # a crash would be too easy to catch


def _mapped(change, value):
    if isinstance(value, dict):
        return {key: _mapped(change, part) for key, part in value.items()}
    return [_mapped(change, part) for part in value] if isinstance(value, list) else change(value)


def _miswritten(name, change, problem):
    return {"value": _mapped(change, approximate(backend(name, problem)["value"]))}


def faults(name):
    """Faulty functions by description: each misreading of a key that the quantity reads, slips, two wrong outputs."""
    contract = contracts()[name][0]
    reads = {key for each in contracts()[name] for key in each.reads}
    planted = {
        label: partial(_misread, name, key, change)
        for label, (key, change) in MISREADINGS.items()
        if key in reads and name not in NO_FAULT.get(label, ()) + UNSEEN.get(label, ())
    }
    planted |= {new: _slipped(name, old, new) for quantity, old, new in SLIPS if quantity == name}
    factor = 1 + 20 * contract.terms.rtol

    def high(x):
        return (
            True if isinstance(x, bool) else x * factor if isinstance(x, float) else x + 1 if isinstance(x, int) else x
        )

    def low(x):
        return (
            False
            if isinstance(x, bool)
            else min(x, 1.0) / factor
            if isinstance(x, float)
            else 0
            if isinstance(x, int)
            else x
        )

    if name == "alt-member":
        return planted | {"always empty": lambda problem: [None] * len(problem["targets"])}
    return planted | {
        "slightly high, or always true": partial(_miswritten, name, high),
        "slightly low and clipped, or always false": partial(_miswritten, name, low),
    }
