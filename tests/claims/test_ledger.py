"""Every installed claim, run as `pacmdp verify` runs it, and held to the rules for claims."""

import pytest

from pacmdp.checking.registry import load_claims
from pacmdp.checking.runner import refute_decoy, run
from pacmdp.checking.witnesses import decoy_witness

CLAIMS = load_claims()
QUICK = [id for id, claim in CLAIMS.items() if not claim.deep]


@pytest.mark.parametrize("id", QUICK)
def test_status_is_as_declared(id):
    outcome = run(CLAIMS[id])
    assert outcome.as_declared, (outcome.status, outcome.reason, outcome.violation, outcome.witness)


def _replays_a_stored_witness(claim):
    """Otherwise the run above has already searched for one."""
    return claim.decoy is not None and decoy_witness(claim) is not None


@pytest.mark.parametrize("id", [id for id in QUICK if _replays_a_stored_witness(CLAIMS[id])])
def test_own_generator_refutes_the_decoy(id):
    assert refute_decoy(CLAIMS[id], shrink=False) is not None


@pytest.mark.parametrize("id", CLAIMS)
def test_claim_is_complete(id):
    claim = CLAIMS[id]
    assert claim.statement
    assert claim.source or claim.kind in ("extra", "repair")
    assert (claim.kind == "repair") >= id.endswith(".repaired")
    if claim.expect in ("supported", "proved", "vacuous"):
        assert claim.decoy is not None
        assert claim.given is None or decoy_witness(claim) is not None
    if claim.expect == "refuted":
        assert claim.witness is not None
        assert claim.scope
        assert claim.note
        assert CLAIMS[f"{id}.repaired"].expect in ("supported", "proved")
