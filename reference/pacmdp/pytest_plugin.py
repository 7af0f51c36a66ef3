"""One pytest test per audited quantity, or per claim. pytest loads this at start-up, so it imports nothing heavy."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pytest

from pacmdp.errors import InputError


class AccuracyWarning(UserWarning):
    """An audited quantity lost accuracy on an ill-conditioned case."""


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--pacmdp-seed", type=int, metavar="N", help="the seed of pacmdp's audits and claims")


def audit_tests(
    subject: object,
    only: Iterable[str] | str | None = None,
    *,
    known_failures: Mapping[str, str] | None = None,
    seed: int = 0,
    **options: Any,
) -> Callable[..., None]:
    """A test function, to be assigned to a name such as `test_audit`. The arguments are those of `oracle.audit`.

    A command needs `only`. `known_failures` maps quantities to reasons; each must then fail.
    """
    from pacmdp.oracle.auditing import audit, is_command
    from pacmdp.oracle.contracts import chosen
    from pacmdp.oracle.subjects import Functions

    if only is None and is_command(subject):
        raise InputError("only", "must list the command's quantities, so that a test fails if one is declined")
    names, reasons = Functions(subject).names if only is None else chosen(only), known_failures or {}
    for name in reasons.keys() - names:
        raise InputError("known_failures", f"{name!r} is not among the audited quantities")
    marks = {name: [pytest.mark.xfail(reason=reason, strict=True)] for name, reason in reasons.items()}

    @pytest.mark.parametrize("quantity", [pytest.param(name, marks=marks.get(name, ())) for name in names])
    def test(quantity: str, pytestconfig: pytest.Config) -> None:
        found = audit(subject, only=[quantity], seed=_seed(pytestconfig, seed), **options)
        if not found.passed:
            pytest.fail(str(found), pytrace=False)
        if found[quantity].accuracy:
            warnings.warn(str(found[quantity]), AccuracyWarning, stacklevel=1)

    return test


def claim_tests(*patterns: str, seed: int = 0, examples: int | None = None, deep: bool = False) -> Callable[..., None]:
    """A test function with one test per claim. `patterns` are globs over ids, or `.py` files, as for `verify`."""
    from pacmdp.checking.ledger import claim_files
    from pacmdp.checking.registry import load_claims, select
    from pacmdp.checking.reports import junit_cases
    from pacmdp.checking.runner import run

    globs = list(map(str, patterns))
    files = claim_files(globs)
    claims = {found.id: found for found in select(load_claims(files), [g for g in globs if g not in files])}

    @pytest.mark.parametrize("claim_id", claims)
    def test(claim_id: str, pytestconfig: pytest.Config) -> None:
        if claims[claim_id].deep and not deep and claim_id not in globs:
            pytest.skip("slow: runs with deep=True, or when named in full")
        (case,) = junit_cases([run(claims[claim_id], seed=_seed(pytestconfig, seed), examples=examples)])
        if case.failure is not None:
            pytest.fail(f"{case.failure}\n{case.details}", pytrace=False)

    return test


def _seed(config: pytest.Config, default: int) -> int:
    given: int | None = config.getoption("pacmdp_seed", None)
    return default if given is None else given
