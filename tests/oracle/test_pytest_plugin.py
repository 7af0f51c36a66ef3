import re
import shutil
import subprocess
import sys

import pytest

import pacmdp
from pacmdp.pytest_plugin import audit_tests

USER_TESTS = """
from pacmdp.pytest_plugin import audit_tests, claim_tests

functions = {"beta": lambda: 0, "U": lambda: NotImplemented, "TV": lambda: 0}
test_wrong = audit_tests(functions, known_failures={"TV": "later"})
test_own = claim_tests("conjecture.py")
"""
CONJECTURE = """
from hypothesis import strategies
from pacmdp import at_most, claim

@claim("mine.small", "Every number is at most 5.", given=strategies.integers(0, 100))
def small(n):
    return at_most(n, 5)
"""


def test_one_test_per_quantity_and_per_claim(examples, tmp_path):
    for name in ("numpy_implementation.py", "test_with_pytest.py"):
        shutil.copy(examples / name, tmp_path)
    (tmp_path / "test_user.py").write_text(USER_TESTS)
    (tmp_path / "conjecture.py").write_text(CONJECTURE)
    command = [sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider", "--pacmdp-seed", "3"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    outcomes = dict(re.findall(r"::(test_\S+) ([A-Z]+)", said))
    assert outcomes["test_audit[U-star]"] == outcomes["test_claims[mrpe.example-4.6]"] == "PASSED"
    assert {name: outcome for name, outcome in outcomes.items() if outcome != "PASSED"} == {
        "test_wrong[beta]": "FAILED",
        "test_wrong[U]": "FAILED",
        "test_wrong[TV]": "XFAIL",
        "test_own[mine.small]": "FAILED",
    }
    assert "(seed 3)" in said


def test_start_up_imports_nothing_heavy():
    code = "import sys, pacmdp.pytest_plugin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "flint", "pydantic", "hypothesis", "numba"}.isdisjoint(loaded)
    assert {name for name in loaded if name.startswith("pacmdp.")} == {"pacmdp.errors", "pacmdp.pytest_plugin"}


def test_a_command_must_list_its_quantities():
    with pytest.raises(pacmdp.InputError, match="only"):
        audit_tests(["node", "main.js"])
