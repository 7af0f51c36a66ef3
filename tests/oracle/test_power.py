"""One seed of tests/benchmarks/audit_sweep.py."""

import json
from fractions import Fraction

import pytest

import pacmdp
from pacmdp.oracle import audit
from pacmdp.oracle.cases import cases, make_case
from pacmdp.oracle.contracts import contracts
from pacmdp.quantities.table import table
from planted_faults import faults, right


def test_every_quantity_with_an_exact_backend_is_audited():
    audited = {contract.quantity for both in contracts().values() for contract in both}
    assert audited == {quantity for quantity in table().values() if quantity.exact}


@pytest.mark.parametrize("name", contracts())
def test_the_backend_passes_and_every_planted_fault_fails(name):
    finding = audit({name: right(name)}, strict=True)[name]
    assert finding.status == "pass", str(finding)
    planted = faults(name)
    assert len(planted) >= 3
    found = {label: audit({name: function}, shrink=False)[name].failure for label, function in planted.items()}
    assert [label for label, failure in found.items() if failure is None or failure.cause == "error"] == []


def test_every_number_sent_has_one_meaning():
    literals = set()
    for both in contracts().values():
        for case in (case for contract in both for case in cases(contract, seed=1)):
            json.loads(json.dumps(case.document), parse_float=literals.add)
    assert len(literals) > 100
    for literal in literals:
        assert (
            Fraction(literal)
            == Fraction(float(literal))
            == pacmdp.Problem(epsilon=abs(float(literal)) or 1).epsilon * ((float(literal) > 0) - (float(literal) < 0))
        )


@pytest.mark.parametrize("gamma", [0.9, 1 - 2.0**-30])
def test_a_number_with_two_meanings_is_never_sent(gamma):
    case = next(cases(contracts()["value"][0], seed=0))
    assert make_case(case.contract, case.recipe, case.document) is not None
    assert make_case(case.contract, case.recipe, case.document | {"gamma": gamma}) is None
