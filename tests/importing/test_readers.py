import io
import tracemalloc
import zipfile
from contextlib import suppress
from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pacmdp import FreeRewards, InputError, compute
from pacmdp.importing import from_arrays, from_csv, from_npz

CLEAN = """state,action,next_state,probability,reward
café,wait,café,0.75,1
café,wait,home,0.25,0.5
café,walk,home,1,0
home,wait,home,1,0
home,walk,café,0.5,0
home,walk,home,0.5,0.25
"""
P = np.array([[[0.75, 0.25], [0, 1]], [[0, 1], [0.5, 0.5]]])
R = np.array([[0.875, 0], [0, 0.125]])
NAMES = {"states": ["café", "home"], "actions": ["wait", "walk"]}
MODEL = from_arrays(P, R, layout="S,A,S", **NAMES)
HEADER = "state,action,next_state"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "model.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return from_csv(path, **options)

    return read


def archive(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


@pytest.fixture
def unpack(tmp_path):
    def unpack(content, layout="S,A,S", **options):
        (tmp_path / "model.npz").write_bytes(content)
        return from_npz(tmp_path / "model.npz", layout=layout, **options)

    return unpack


SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("0.75", '"0,75"'),
    "tabs": CLEAN.replace(",", "\t"),
    "header case": CLEAN.replace("state,action,next_state,probability", "State,ACTION,Next State,Prob."),
    "title and blank rows": "My model,,,,\n\n" + CLEAN.replace("\nhome", "\n,,,,\n\n# note\nhome"),
    "spaces": CLEAN.replace(",", " , "),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "remarks": CLEAN.replace("\n", ",see table 2\n"),
    "index column": "".join(f"{i or ''},{line}" for i, line in enumerate(CLEAN.splitlines(keepends=True))),
    "fractions and percentages": CLEAN.replace("0.75", "3/4").replace("0.25", "25%"),
    "combining accent": CLEAN.replace("é", "e\u0301", 1),
    "repeated header": CLEAN + CLEAN.partition("\n")[0],
    "repeated successor": CLEAN.replace("café,walk,home,1,0\n", "café,walk,home,0.5,0\n" * 2),
}


@pytest.mark.parametrize("form", SAVED)
def test_as_people_save_it(read, form):
    assert read(SAVED[form]) == MODEL


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column named state"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.replace("next_state", "goes"), "no column named next_state"),
        (CLEAN.replace("probability", "probabilty"), "did you mean 'probability'"),
        (CLEAN.replace("reward", "p"), "second column of probability"),
        (CLEAN.replace(".", ","), "line 2: has 6 cells.*decimal comma"),
        (CLEAN.replace("0.75", "03-Apr"), "line 2, probability"),
        (CLEAN.replace("0.75", "1e-999999999"), "exponent"),
        (CLEAN.replace("0.75", "-0.75"), "line 2, probability: -3/4 is negative"),
        (CLEAN.replace("0.75", "0.5"), "line 2, state 'café', action 'wait': sums to 3/4"),
        (CLEAN.replace("0.75", "0.749"), "--renormalise"),
        (CLEAN.replace("0.75,1", "0.75,"), "line 2, reward: is empty"),
        (CLEAN.replace("0.75,1", '0.75,"1,250"'), "thousands separator"),
        (f"{HEADER};reward\na;b;a;1.250".replace(",", ";"), "thousands separator"),
        (CLEAN + "home,wait,home,1,0\n", "sums to 2"),
        (CLEAN.replace("walk,home,1", "walk,Home,1"), "differ only in case"),
        (CLEAN.replace("walk,home,1", "walk,hom,1"), "state 'hom', action 'wait': has no transitions"),
        (CLEAN.replace("walk,home,1", "walk,,1"), "line 4: has no next_state"),
        (CLEAN + 'a,"b', "not valid CSV"),
        (f"{HEADER},done\na,b,a,maybe", "true or false"),
        (HEADER, "no rows"),
        ("," * 200_000, "longer than the limit"),
        (HEADER + "".join(f"\n{s},0,{s}" for s in range(20_000)), "limit is 5,000"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("third", ["1/3", "0.333333333333333", "0.33333333333333337"])
def test_thirds_as_programs_write_them(read, third):
    rows = "".join(f"\n{s},0,{j},{third}" for s in range(3) for j in range(3))
    assert read(f"{HEADER},p{rows}").transitions.dense[0][0] == (F(1, 3),) * 3


@pytest.mark.parametrize(
    ("cell", "other", "value"),
    [
        ("1,200.5", 0, 1200.5),
        ("1.200,5", 0, 1200.5),
        ("1\xa0200", 0, 1200),
        ("1,125", "0,5", 1.125),
        ("1.125", 0.5, 1.125),
    ],
)
def test_thousands_and_decimals(read, cell, other, value):
    assert read(f"s;a;s';r\n0;0;0;{cell}\n0;1;0;{other}").rewards[0][0] == value


def test_numbers_that_do_not_count_from_0_become_names(read):
    assert read(f"{HEADER},p\n1,0,0.0,1\n0,0,1.0,1").state_names == ()
    model = read(f"{HEADER},p\n10,1,2,1\n2,1,10,1", start="10")
    assert (model.state_names, model.action_names, model.start) == (("s2", "s10"), ("a1",), (0, 1))
    from_1 = read(f"{HEADER},p\n1,1,1,1\n1,2,1,1")
    assert from_1.discounted(0.5, policy="1").targets[0].actions == (0,)
    with pytest.raises(InputError, match="unknown action 'a0'"):
        from_1.discounted(0.5, policy=["0"])


def test_a_terminal_state_needs_no_rows(read):
    model = read(f"{HEADER},p,r,terminated\nrun,go,run,1/2,0,FALSE\nrun,go,goal,1/2,1,TRUE")
    assert model.state_names == ("run", "goal")
    assert compute("optimal-value", model.discounted("1/2")).value == (F(2, 3), 0)


def test_a_log_gives_counts_and_on_request_frequencies(read):
    log = f"episode,{HEADER},reward,agent\n0,a,x,a,1,7\n0,a,x,a,0,7\n0,a,x,b,0,7\n1,b,y,a,1,7\n1,b,y,a,1,7"
    model = read(log, ignore=["Agent"])
    problem = model.discounted(0.5, policy=["x", "y"])
    assert problem.counts == (((2, 1), (0, 0)), ((0, 0), (2, 0)))
    assert (problem.rewards, problem.has("transitions")) == (((F(1, 3), 0), (0, 1)), False)
    assert isinstance(problem.targets[0].rewards, FreeRewards)
    with pytest.raises(InputError, match="--empirical"):
        model.episodic(2)
    with pytest.raises(InputError, match="state 'a', action 'y'"):
        read(log, ignore=["agent"], empirical=True)
    assert read(log, ignore=["agent"], empirical=True, fill=True).transitions.dense[0][0] == (F(2, 3), F(1, 3))
    assert read(f"{HEADER},count\na,x,a,2\na,x,b,1\nb,y,a,1\nb,y,a,1").counts == model.counts


def test_a_time_limit_is_no_termination(read):
    model = read(f"{HEADER},done,truncated\n0,0,0,0,0\n0,0,0,1,1\n0,0,0,1,0")
    assert (model.state_names, model.counts) == (("s0", "end"), (({0: 2, 1: 1},), ({1: 1},)))


def test_archives_in_each_layout(unpack):
    s, a = np.divmod(range(4), 2)
    assert unpack(archive(transitions=P, rewards=R, start=0, **NAMES)) == MODEL
    assert unpack(archive(P=P.swapaxes(0, 1).astype("f4"), R=R, beta=1, **NAMES), "A,S,S", ignore=["beta"]) == MODEL
    assert unpack(archive(Q=P[s, a], R=R[s, a], s_indices=s, a_indices=a, **NAMES), "pairs") == MODEL


@pytest.mark.parametrize(
    ("content", "layout", "message"),
    [
        (archive(P=P), None, "--layout"),
        (archive(P=P), "pairs", "no array named s_indices"),
        (archive(R=R), "S,A,S", "no array named transitions"),
        (archive(P=P, rewrds=R), "S,A,S", "did you mean 'rewards'"),
        (archive(P=P, T=P), "S,A,S", "two arrays"),
        (archive(P=P.astype(complex)), "S,A,S", "complex"),
        (archive(P=P)[:-30], "S,A,S", "damaged"),
        (CLEAN.encode(), "S,A,S", "not an archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_archives(unpack, content, layout, message):
    with pytest.raises(InputError, match=message):
        unpack(content, layout)


def test_no_pickle_is_loaded(unpack, tmp_path):
    class Witness:
        def __reduce__(self):
            return (tmp_path / "loaded").touch, ()

    with pytest.raises(InputError, match="pickle"):
        unpack(archive(P=np.array([Witness()])))
    assert not (tmp_path / "loaded").exists()


@pytest.mark.parametrize(
    ("shape", "dtype"), [((7000, 1, 7000), "f8"), ((7000, 7000), "f8"), ((10**6,) * 3, "f8"), ((1000, 1000), "U999")]
)
def test_a_huge_array_is_refused_from_its_header(unpack, shape, dtype):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file, file.open("P.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": f"<{dtype}", "fortran_order": False, "shape": shape})
    tracemalloc.start()
    with pytest.raises(InputError, match="limit"):
        unpack(buffer.getvalue())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20


def test_huge_and_absent_files(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**28 + 1)
    for reader in (from_csv, lambda path: from_npz(path, layout="S,A,S")):
        with pytest.raises(InputError, match="256 MiB"):
            reader(tmp_path / "huge")
        with pytest.raises(InputError, match="No such file"):
            reader(tmp_path / "absent")


PIECES = st.binary(max_size=3) | st.sampled_from([b",", b";", b'"', b"\n", b"\r", b"0", b"-1", b"%", b"e99", b"/0"])
DAMAGE = st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 8), PIECES), min_size=1, max_size=3)


def damaged(content, edits):
    for position, length, piece in edits:
        position %= len(content) + 1
        content = content[:position] + piece + content[position + length :]
    return content


def assert_a_model_or_our_error(read):
    with suppress(InputError):
        problem = read().discounted("1/2", rescale_rewards=True)
        assert problem.has("counts") or all(sum(row) == 1 for state in problem.transitions.dense for row in state)


@settings(max_examples=400)
@given(st.sampled_from([*SAVED.values(), f"{HEADER},n,r,done\n0,0,1,2,-1,0\n1,0,0,1,3,1\n"]), DAMAGE)
def test_damaged_csv(tmp_path_factory, content, edits):
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes(damaged(content.encode(), edits))
    assert_a_model_or_our_error(lambda: from_csv(path))


@settings(max_examples=400)
@given(
    st.dictionaries(
        st.sampled_from(["P", "R", "start", "states", "actions", "s_indices", "a_indices"]),
        st.sampled_from([P, R, P[0], P[:1], np.array(1), np.array("a"), np.array(["a", "b"]), np.arange(2), -R]),
    ),
    st.sampled_from(["S,A,S", "A,S,S", "pairs"]),
    st.just([]) | DAMAGE,
)
def test_damaged_archives(tmp_path_factory, arrays, layout, edits):
    path = tmp_path_factory.getbasetemp() / "damaged.npz"
    whole = {"P": P[0], "s_indices": [0, 1], "a_indices": [0, 0]} if layout == "pairs" else {"P": P}
    path.write_bytes(damaged(archive(**whole | arrays), edits))
    assert_a_model_or_our_error(lambda: from_npz(path, layout=layout))
