import hashlib
import json
from pathlib import Path

import jsonschema
import pytest

import pacmdp
from pacmdp.oracle import vectors, vectors_schema

# The ends of these enclosures come from a float search, so their last digits may vary by platform.
SEARCHED = ("T", "T-star", "log-barrier-optimum", "projection", "pinned-projection")
PINNED = json.loads((Path(__file__).parent / "vector_digests.json").read_text())


@pytest.fixture(scope="module")
def written():
    return json.loads(json.dumps(vectors(), allow_nan=False))


def digest(cases, name):
    parts = [
        (case["id"], case["problem"], None if name in SEARCHED else case["expected"])
        for case in cases
        if case["quantity"] == name
    ]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def test_generation_is_pinned(written):
    assert len(PINNED) > 70
    assert {name: digest(written["cases"], name) for name in PINNED} == PINNED
    assert digest(vectors("U")["cases"], "U") == PINNED["U"] != digest(vectors("U", seed=1)["cases"], "U")


def test_the_file_meets_the_published_schema(written, examples):
    schema = json.loads((examples.parent / "vectors.schema.json").read_text())
    assert schema == vectors_schema()
    jsonschema.validate(written, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(written | {"cases": [written["cases"][0] | {"extra": 1}]}, schema)
    assert len({case["id"] for case in written["cases"]}) == len(written["cases"])


def test_answers_are_those_of_compute(written):
    for case in written["cases"]:
        if case["quantity"] in ("value", "U", "U-star", "beta", "pessimistic-q", "constants", "in-alt"):
            answer = pacmdp.compute(case["quantity"], pacmdp.from_json(case["problem"]))
            assert answer.to_json()["value"] == case["expected"]


def test_tied_actions_are_all_acceptable(written):
    policies = [case for case in written["cases"] if case["quantity"] == "optimal-policy"]
    assert all([best[0] for best in case["acceptable"]] == case["expected"] for case in policies)
    assert any(len(best) > 1 for case in policies for best in case["acceptable"])


def test_the_command_overwrites_nothing(cli, tmp_path):
    arguments = ("vectors", "--only", "beta", "-o", tmp_path / "v.json")
    assert [cli(*arguments).exit_code for _ in range(2)] == [0, 2]
    assert json.loads((tmp_path / "v.json").read_text()) == vectors("beta")
