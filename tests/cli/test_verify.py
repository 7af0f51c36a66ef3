import json

import pytest

from instances import STAY_SWITCH
from pacmdp import exact, verify
from pacmdp.checking import registry
from pacmdp.errors import InputError

SOME = ["mrpe.lemma-B.4*", "mrpe.prop-B.9"]


def test_json_counts_kinds_apart(cli):
    result = cli("verify", *SOME, "--json", "--examples", 20, "--jobs", 1)
    ledger = json.loads(result.stdout)
    assert result.exit_code == 0
    assert [(claim["id"], claim["status"]) for claim in ledger["claims"]] == [
        ("mrpe.lemma-B.4.1", "supported"),
        ("mrpe.lemma-B.4.2", "refuted"),
        ("mrpe.lemma-B.4.2.repaired", "supported"),
        ("mrpe.prop-B.9", "vacuous"),
    ]
    assert ledger["summary"] == {
        "result": {"supported": 1, "vacuous": 1},
        "misprint": {"misprint": 1},
        "repair": {"supported": 1},
    }


def test_the_seed_alone_decides_the_result(cli):
    def ledger(seed, jobs):
        return json.loads(cli("verify", *SOME, "--json", "--examples", 20, "--seed", seed, "--jobs", jobs).stdout)[
            "claims"
        ]

    assert ledger(3, 1) == ledger(3, 2) != ledger(4, 1)


def test_a_broken_definition_turns_the_run_red(cli, monkeypatch):
    monkeypatch.setattr(exact, "span", lambda vector: (max(vector) - min(vector)) / 2, raising=False)
    result = cli("verify", "mrpe.lemma-B.3.ii")
    assert result.exit_code == 1
    assert "declares supported, but is refuted" in result.stdout


def test_on_a_file_says_which_hypotheses_are_met(cli, write_json):
    file = write_json(STAY_SWITCH.replace(epsilon=1))
    ledger = json.loads(
        cli("verify", "mrpe.prop-4.1.su*", "mrpe.lemma-B.6", "mrpe.example-4.6", "--on", file, "--json").stdout
    )
    assert ledger["assumptions"] == {"3.1": True, "4.3": False, "5.1": False}
    assert [(claim["status"], list(claim["unmet"])) for claim in ledger["claims"]] == [
        ("skipped", []),
        ("supported", []),
        ("skipped", ["some ‖ρ(s)‖∞ > 2ε/γ"]),
    ]


@pytest.mark.parametrize("name", ["discounted-1.json", "episodic-1.json"])
def test_no_claim_fails_or_breaks_on_a_users_file(name, request):
    from pacmdp import load

    problem = load(request.path.parents[1] / "model/stored" / name)
    assert [(o.id, o.reason) for o in verify(on=problem, jobs=1, examples=3) if not o.as_declared] == []


def test_explain_gives_statement_scope_witness_and_repair(cli):
    text = cli("explain", "mrpe.prop-B.7.gloss").stdout
    for part in ("has exceptions", "Statement", "Hypotheses", "Scope", "1 = 0", '"transitions"', "gloss.repaired"):
        assert part in text
    assert json.loads(cli("explain", "mrpe.lemma-B.6", "--json").stdout)["decoy"] == "refuted"


@pytest.mark.parametrize("command", ["verify", "explain"])
def test_an_unknown_claim_exits_2(command, cli):
    result = cli(command, "mrpe.thm-47")
    assert result.exit_code == 2
    assert "did you mean 'mrpe.thm-4.7'" in result.stderr


def test_an_uninstalled_checkout_is_an_error(monkeypatch):
    monkeypatch.setattr(registry, "_installed", list)
    with pytest.raises(InputError, match="no claims are installed"):
        verify()
