import json
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pacmdp
from pacmdp import InputError, compute, from_json, load, save
from pacmdp.checking.strategies.discounted import ALL_KINDS, problems
from pacmdp.model.files.problems import json_schema

# Files as users stored them under each released format. They must open for ever: never edit them.
STORED = Path(__file__).parent / "stored"
TEXT = (STORED / "discounted-1.json").read_text()
SCHEMA = jsonschema.Draft202012Validator(json_schema())


def test_the_stored_discounted_file_opens_whole():
    problem = load(STORED / "discounted-1.json")
    assert set(problem.to_json()) == set(json.loads(TEXT))
    assert (problem.start_state, problem.delta, problem.counts[0][1]) == (1, Fraction(1, 100), (0, 5))
    assert [target.policy for target in problem.targets] == [(0, 0), (1, 2), (2, 1), (2, 2)]
    assert problem.transitions.dense[1][2] == (Fraction(2, 3), Fraction(1, 3))
    assert compute("value", problem).to_json()["value"][0] == [["65/11", "45/11"]]


def test_the_stored_episodic_file_opens_whole():
    problem = load(STORED / "episodic-1.json")
    assert set(problem.to_json()) == set(json.loads((STORED / "episodic-1.json").read_text()))
    assert (problem.horizon, problem.start[0], problem.reward_count) == (2, Fraction(1, 3), 3)
    assert (problem.transitions[0].dense[1][1][0], problem.counts[0][0][1]) == (Fraction(1, 10), (0, 9))


@pytest.mark.parametrize("name", ["discounted-1.json", "episodic-1.json"])
def test_the_schema_describes_what_we_read_and_write(name):
    document = json.loads((STORED / name).read_text())
    SCHEMA.validate(document)
    SCHEMA.validate(from_json(document).to_json())
    assert from_json(from_json(document).to_json()) == from_json(document)
    assert not SCHEMA.is_valid(document | {"gama": 1})
    assert not SCHEMA.is_valid(document | {"transitions": [1]})


def test_the_published_schema_is_current():
    assert json.loads((Path(__file__).parents[2] / "docs/problem.schema.json").read_text()) == json_schema()


@given(problems(max_targets=3, kinds=ALL_KINDS))
def test_round_trip(problem):
    assert from_json(json.loads(json.dumps(problem.to_json()))) == problem


def test_large_models_are_written_sparsely_unless_names_are_numerals():
    problem = pacmdp.example("riverswim", size=20)
    assert problem.to_json()["transitions"][5][0] == {"4": "1"}
    for variant in (problem, problem.replace(states=[str(s + 1) for s in range(20)])):
        assert from_json(variant.to_json()) == variant


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_editors_save_them(encoding, tmp_path):
    (tmp_path / "p.json").write_text(TEXT, encoding=encoding, newline="\r\n")
    assert load(tmp_path / "p.json") == load(STORED / "discounted-1.json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"gamma"', '"gama"', "gama: unknown key; did you mean 'gamma'"),
        ('"policy": [1, 2]', '"polcy": [1, 2]', r"targets\[1\].polcy: unknown key; did you mean 'policy'"),
        ('"radius"', '"Radius"', r"targets\[3\].rewards.Radius: unknown key; did you mean 'radius'"),
        (', "b": ["1/2"]', "", r"targets\[2\].rewards.b: is missing"),
        ('"free"', '"all"', r"targets\[1\].rewards: expected an object whose"),
        ("[[1, 0]]}", "[[1, 2]]}", r"targets\[0\].rewards.vectors\[0\]\[1\]: 2 is outside"),
        ('{"wet": 1}', '{"wett": 1}', r"transitions\[0\]\[1\]: unknown next state 'wett'; did you mean 'wet'"),
        ("0.9", "NaN", "gamma: nan is not a finite number"),
        ("0.9", "9/10", "line 11, column 13: not valid JSON"),
        ("0.9", "1" * 5000, "over 4,300 digits"),
        ("0.9", "1e-999999999", "gamma: .* exponent"),
        ("0.9", '0.9, "gamma": 0.5', "'gamma': appears twice"),
        ("0.9", "[" * 100_000, "nested too deeply"),
        ("pacmdp/1", "pacmdp/2", "a problem file has 'pacmdp/1'"),
        ('"discounted"', '"episodc"', "did you mean 'episodic'"),
        ('"start_state"', '"start"', 'need "kind": "episodic"'),
    ],
    ids=lambda text: text[:20],
)
def test_faults_in_files(old, new, message, tmp_path):
    (tmp_path / "p.json").write_text(TEXT.replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        load(tmp_path / "p.json")


def test_a_number_too_small_for_floats_is_not_lost(tmp_path):
    (tmp_path / "p.json").write_text('{"delta": 1e-400}')
    assert load(tmp_path / "p.json").delta == Fraction(1, 10**400)


JUNK = st.sampled_from([None, True, -1, 0, 7, 0.5, 1e300, "x", "1/0", [], [[]], [None], {}, {"0": []}, {"kind": 3}])


@settings(max_examples=400)
@given(st.sampled_from(sorted(STORED.iterdir())), st.data())
def test_a_damaged_file_gives_a_problem_or_our_error(file, data):
    document = parent = json.loads(file.read_text())
    while True:
        key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
        if not (parent[key] and isinstance(parent[key], list | dict) and data.draw(st.integers(0, 3))):
            break
        parent = parent[key]
    parent[key] = data.draw(JUNK)
    with suppress(InputError):
        problem = from_json(document)
        assert from_json(problem.to_json()) == problem


def test_saving_never_overwrites_unasked(tmp_path):
    first, second = pacmdp.example("riverswim"), pacmdp.example("narms")
    save(first, tmp_path / "p.json")
    with pytest.raises(InputError, match="exists already"):
        save(second, tmp_path / "p.json")
    assert load(tmp_path / "p.json") == first
    save(second, tmp_path / "p.json", overwrite=True)
    assert [load(file) for file in tmp_path.iterdir()] == [second]


def test_large_dense_tables_are_refused_before_they_are_parsed(tmp_path, monkeypatch):
    """Both files are cut short, which a parser would have reported instead."""
    path = tmp_path / "problem.json"
    path.write_text('{"gamma": 0.5, "transitions": [\n [ [' + "0.0, " * 5000 + "1], ")
    with pytest.raises(InputError, match="transitions: has 5,001 states"):
        pacmdp.load(path)
    monkeypatch.setattr("pacmdp.model.arrays.MAX_ENTRIES", 100)
    path.write_text('{"counts": [[' + "[0, 1], " * 51)
    with pytest.raises(InputError, match="limit of 100 values"):
        pacmdp.load(path)


@pytest.mark.parametrize("names", [None, [f"s{s}" for s in range(13)], [str(12 - s) for s in range(13)]])
def test_counts_of_many_states_are_written_sparsely_and_read_back(names):
    counts = [[[7 * (j == s) for j in range(13)], [0] * 13] for s in range(13)]
    for problem in (pacmdp.Problem(counts=counts, states=names), pacmdp.EpisodicProblem(counts=[counts], states=names)):
        assert pacmdp.from_json(problem.to_json()) == problem
        assert ('{"3": 7}, {}' in json.dumps(problem.to_json())) == (names is None or names[0] == "s0")
