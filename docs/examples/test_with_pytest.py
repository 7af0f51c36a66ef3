"""One test per function of numpy_implementation.py, and one per matching claim."""

import numpy_implementation

from pacmdp.pytest_plugin import audit_tests, claim_tests

test_audit = audit_tests(numpy_implementation)
test_claims = claim_tests("mrpe.example-4.6*")
