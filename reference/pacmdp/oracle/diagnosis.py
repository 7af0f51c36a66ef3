"""Naming an error that has a simple form. A form is named only if it explains the right replies too."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import combinations
from typing import Any, Final, TypeAlias

import numpy as np

from pacmdp.numeric.floats import Floats
from pacmdp.oracle.cases import Case, make_case
from pacmdp.oracle.comparing import Fault, approximate, judge
from pacmdp.quantities.table import compute

Seen: TypeAlias = tuple[Case, Any, Fault | None]
"""A case, the value that came back, and its fault."""
Block: TypeAlias = tuple[Case, Floats, Floats]
"""A case, and a rectangular part of the expected and of the actual value."""

_FACTORS: Final[dict[str, Callable[[Any], Any]]] = {
    "1 − γ": lambda p: 1 - p.gamma,
    "γ": lambda p: p.gamma,
    "ε": lambda p: p.epsilon,
    "S": lambda p: p.states,
    "A": lambda p: p.actions,
    "H": lambda p: p.horizon,
}
_ORDINALS: Final = {-1: "last", -2: "second-last", -3: "third-last", -4: "fourth-last"}


def diagnose(seen: Sequence[Seen]) -> str | None:
    faults = [fault for _, _, fault in seen if fault]
    if not faults:
        return None
    field = next((step for step in faults[0].path[:1] if isinstance(step, str)), None)
    try:
        blocks = [
            (case, *pair)
            for case, value, _ in seen
            for pair in _blocks(*(approximate(v if field is None else v[field]) for v in (case.expected, value)))
        ]
    except (TypeError, ValueError, KeyError, OverflowError):
        blocks = []
    # One wrong number is always some multiple of the right one.
    if len(faults) > 1 and blocks and not seen[0][0].contract.terms.judge:
        with np.errstate(all="ignore"):
            for words, explains in _forms(blocks):
                if not all(_close(e, a) for _, e, a in blocks) and all(explains(*block) for block in blocks):
                    return words if field is None else f"{field}: {words}"
    return _multiplied_by_omega(blocks) or _misread_layout(seen)


def _blocks(expected: Any, actual: Any) -> Iterator[tuple[Floats, Floats]]:
    try:
        yield np.array(expected, dtype=float), np.array(actual, dtype=float)
    except ValueError:  # targets have different numbers of rewards
        if not isinstance(expected, list):
            raise
        for pair in zip(expected, actual, strict=True):
            yield from _blocks(*pair)


def _close(expected: Floats, actual: Floats) -> bool:
    size = np.abs(expected[np.isfinite(expected)]).max(initial=0) or 1.0
    return expected.shape == actual.shape and bool(np.allclose(actual, expected, rtol=0, atol=1e-6 * size))


def _forms(blocks: list[Block]) -> Iterator[tuple[str, Callable[[Case, Floats, Floats], bool]]]:
    def mapped(change: Callable[[Case, Floats], Floats]) -> Callable[[Case, Floats, Floats], bool]:
        return lambda case, expected, actual: _close(change(case, expected), actual)

    def scaled(factor: Callable[[Any], Any], power: int, case: Case, expected: Floats) -> Floats:
        return expected * float(factor(case.problem)) ** power

    axes = range(-min(expected.ndim for _, expected, _ in blocks), 0)
    for i, j in combinations(axes, 2):
        words = f"the layout is transposed: the {_ORDINALS[i]} and {_ORDINALS[j]} axes are swapped"
        yield words, mapped(partial(lambda i, j, _, e: np.swapaxes(e, i, j), i, j))
    for axis in axes:
        yield f"the {_ORDINALS[axis]} axis is reversed", mapped(partial(lambda axis, _, e: np.flip(e, axis), axis))
        for step in (1, -1):
            words = f"the index of the {_ORDINALS[axis]} axis is shifted: entry i holds what belongs at i{step:+d}"
            yield words, partial(_shifted, axis, step)
        yield f"the {_ORDINALS[axis]} axis has one entry too many, at its end", partial(_padded, axis)
    if any(expected.shape != actual.shape for _, expected, actual in blocks):
        return
    wanted, got = np.concatenate([(e.ravel(), a.ravel()) for _, e, a in blocks], axis=1)
    usable = np.isfinite(wanted) & (wanted != 0)
    if not usable.any():
        return
    ratio, offset = float(np.median(got[usable] / wanted[usable])), float(np.median(got[usable] - wanted[usable]))
    if np.isfinite(ratio):
        words = f"every value is off by a constant factor of {_named(ratio)}" if ratio else "every value is 0"
        yield words, mapped(lambda _, e: e * ratio)
        yield f"every value is off by a constant offset of {offset:.6g}", mapped(lambda _, e: e + offset)
    discounted = [case.contract.kind == "discounted" for case, _, _ in blocks]
    for name, factor in _FACTORS.items():
        known = {"ε": "epsilon" in blocks[0][0].document, "H": not any(discounted), "S": True, "A": True}
        for power in (1, -1, 2, -2) if known.get(name, all(discounted)) else ():
            words = f"every value is {'multiplied' if power > 0 else 'divided'} by a factor of "
            yield words + (f"({name})²" if abs(power) == 2 else name), mapped(partial(scaled, factor, power))
    yield "every value is the square of the right one", mapped(lambda _, e: e**2)
    yield "every value is the square root of the right one", mapped(lambda _, e: np.sqrt(e))
    yield (
        "every value is the reciprocal of the right one",
        lambda _, e, a: _close(e, 1 / a) or (not e.all() and _close(e, a)),
    )
    yield "signs are lost: every value is the absolute value of the right one", mapped(lambda _, e: np.abs(e))
    if any(expected.size > 1 for _, expected, _ in blocks):
        words = "in each case all entries are off by nearly one amount, as when an iteration stops early or on the span"
        yield words, lambda _, e, a: _close(e, a) or bool(np.ptp(a - e) <= 0.05 * np.abs(a - e).max() + 1e-2)


def _shifted(axis: int, step: int, _: Case, expected: Floats, actual: Floats) -> bool:
    if expected.shape != actual.shape:
        return False
    wanted, got = np.moveaxis(expected, axis, 0), np.moveaxis(actual, axis, 0)
    inner = _close(wanted[1:], got[:-1]) if step > 0 else _close(wanted[:-1], got[1:])
    # On an axis that is short in this case, only a wrapped or zero end says anything.
    return inner and (len(wanted) > 2 or _close(np.roll(wanted, -step, 0), got) or not got[-1 if step > 0 else 0].any())


def _padded(axis: int, _: Case, expected: Floats, actual: Floats) -> bool:
    return actual.ndim == expected.ndim and actual.size > 0 and _close(expected, np.delete(actual, -1, axis))


def _named(ratio: float) -> str:
    simple = Fraction(ratio).limit_denominator(64)
    return str(simple) if abs(simple - ratio) <= 1e-7 * abs(ratio) else f"{ratio:.7g}"


def _multiplied_by_omega(blocks: list[Block]) -> str | None:
    if len(blocks) < 3 or any(case.contract.name != "U" or actual.ndim for case, _, actual in blocks):
        return None
    needs = [np.array(compute("demands", case.problem).value, dtype=float) for case, _, _ in blocks]
    products = np.array([(need * block[0].document["omega"]).max() for need, block in zip(needs, blocks, strict=True)])
    ratios = np.array([actual for _, _, actual in blocks])[products > 0] / products[products > 0]
    if len(ratios) < 3 or not ratios[0] or not np.allclose(ratios, ratios[0], rtol=1e-4, atol=0):
        return None
    factor = _named(float(np.median(ratios)))
    return "it multiplies by ω where Eq. 6 divides" + f", and has a further factor of {factor}" * (factor != "1")


def _misread_layout(seen: Sequence[Seen]) -> str | None:
    """With S = A, the reference can be asked about the problem that the program thought it had."""
    square = [entry for entry in seen if entry[0].problem.states == entry[0].problem.actions > 1]
    if not any(fault for _, _, fault in square) or "transitions" not in square[0][0].document:
        return None
    for case, value, _ in square:
        swapped = np.swapaxes(case.document["transitions"], -3, -2).tolist()
        twin = make_case(case.contract, case.recipe, case.document | {"transitions": swapped})
        if twin is None or twin.reference is None or judge(twin, {"value": value}, None):
            return None
    return "the layout is transposed: transitions are read as [a][s][s'], and they are [s][a][s']"
