"""A theorist's work, on the very file that the manual gives."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

import pacmdp
from pacmdp import from_json

PAGE = (Path(__file__).parents[2] / "docs/conjectures.md").read_text(encoding="utf-8")
CONJECTURE, EPISODIC, WITH_DECOY = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def verify(cli, tmp_path):
    def run(source, *options):
        (tmp_path / "my_claims.py").write_text(source, encoding="utf-8")
        return cli("verify", tmp_path / "my_claims.py", *options)

    return run


def test_a_false_conjecture_gets_a_small_exact_counterexample(verify):
    result = verify(CONJECTURE, "--json")
    (claim,) = json.loads(result.stdout)["claims"]
    assert (result.exit_code, claim["status"]) == (1, "refuted")
    assert from_json(claim["witness"]["problem"]).shape == (2, 1)


def test_true_conjectures_get_their_tightest_instance(verify):
    result = verify(CONJECTURE.replace("Fraction(3, 4)", "1") + WITH_DECOY, "--json")
    with_decoy, plain = json.loads(result.stdout)["claims"]
    assert (result.exit_code, plain["status"], plain["tightest"], with_decoy["decoy"]) == (0, "supported", 1, "refuted")
    assert plain["tightest_instance"]["problem"]["format"] == "pacmdp/1"


def test_rarely_met_hypotheses_are_pointed_out(verify):
    source = """
from hypothesis import strategies as st
from pacmdp import at_most, claim, require

@claim("my.rare", "n ≤ 1000", given=st.integers(0, 1000))
def rare(n):
    require(n % 50 == 0, "50 divides n")
    return at_most(n, 1000)
"""
    assert "hypotheses rarely met" in verify(source).stdout


@pytest.mark.parametrize(
    ("source", "message"),
    [("x = 1", "declares no claim"), ("\nimport nowhere", "line 2: ModuleNotFoundError"), ("def (", "SyntaxError")],
)
def test_a_bad_file_exits_2(source, message, verify):
    result = verify(source)
    assert result.exit_code == 2
    assert message in result.stderr


def test_junit_keeps_hostile_text_as_text(verify, tmp_path):
    result = verify(CONJECTURE.replace("state {s}", "<b>&\\x01{s}"), "--junit", tmp_path / "out.xml")
    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert (result.exit_code, suite.get("tests"), suite.get("failures")) == (1, "1", "1")
    assert "<b>&" in suite.find("testcase/failure").text
    assert verify(CONJECTURE, "--junit", tmp_path / "out.xml").exit_code == 2


def test_the_manuals_episodic_claim_is_supported(tmp_path):
    (tmp_path / "claims.py").write_text(CONJECTURE + EPISODIC, encoding="utf-8")
    (outcome,) = pacmdp.verify(str(tmp_path / "claims.py"), "my.no-policy*", examples=30)
    assert (outcome.status, outcome.tightest) == ("supported", 1)
