import json
import os
import shlex
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import pacmdp
from pacmdp.oracle import audit

LOOP = """
import json, math, os, subprocess, sys, time
for line in sys.stdin:
    request = json.loads(line)
    id, delta = request["id"], request["problem"].get("delta", 0.5)
    reply = {"id": id, "value": (1 - 2 * delta) * math.log((1 - delta) / delta)}
    if request["quantity"] != "kl-delta":
        reply = {"id": id, "unsupported": True}
    %s
    print(json.dumps(reply), flush=True)
"""


def program(statement="pass"):
    return [sys.executable, "-S", "-c", LOOP % statement]


@pytest.mark.parametrize(
    ("statement", "cause", "words"),
    [
        ("raise KeyError('oops')", "crash", "KeyError: 'oops'"),
        ("sys.exit(0)", "crash", "exited with status 0"),
        ("os.kill(os.getpid(), 9)", "crash", "killed by signal 9"),
        ("print('loading...')", "protocol", "'loading...', which is not one line of JSON"),
        ("sys.stdout.buffer.write(b'\\xff\\xfe\\xfd\\n')", "protocol", "not one line of JSON"),
        ("print('[' * 10**5)", "protocol", "not one line of JSON"),
        ("reply['value'] = json.loads('[' * 500 + ']' * 500)", "protocol", "nested over"),
        ("reply['id'] += 1", "protocol", 'expected an object with "id": 1'),
        ("del reply['value']", "protocol", 'expected "value"'),
        ("while True: sys.stdout.write('x' * 65536)", "protocol", "limit of 8 MiB"),
        ("reply['value'] = math.nan", "nan", "is nan"),
        ("reply['value'] = [1, 2]", "shape", "a list of 2"),
        ("reply = {'id': id, 'error': 'no memory'}", "error", "no memory"),
    ],
)
def test_a_misbehaving_program_gets_a_clear_report(statement, cause, words):
    failure = audit(program(statement), only="kl-delta")["kl-delta"].failure
    assert failure.cause == cause
    assert words in failure.message


@pytest.mark.parametrize(
    "statement", ["print()", "sys.stderr.write('log' * 10**5)", "reply['value'] = str(reply['value'])"]
)
def test_harmless_habits_pass(statement):
    assert audit(program(statement), only="kl-delta").passed


@pytest.mark.parametrize("statement", ["time.sleep(600)", "while True: print(flush=True)"])
def test_a_program_that_never_replies_ends_the_audit(statement):
    found = audit(program(statement), timeout=0.3)
    assert [finding.failure.cause for finding in found.quantities] == ["timeout"]
    assert "beta" in found.not_run


def test_the_audit_goes_on_after_a_crash():
    found = audit(program("assert request['quantity'] != 'beta'"), only="beta,kl-delta")
    assert [finding.status for finding in found.quantities] == ["fail", "pass"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize(
    ("ending", "cause"), [("pass", None), ("sys.exit(3)", "crash"), ("time.sleep(600)", "timeout")]
)
def test_no_process_is_left_behind(tmp_path, ending, cause):
    os.mkfifo(tmp_path / "held")
    watcher = os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK)
    spawn = f"held = open({str(tmp_path / 'held')!r}, 'w'); print(1, file=held, flush=True)"
    spawn += "; subprocess.Popen(['sleep', '600'], stderr=held)"
    failure = audit(program(f"if id == 1: {spawn}; {ending}"), only="kl-delta", timeout=3)["kl-delta"].failure
    assert (failure and failure.cause) == cause
    os.set_blocking(watcher, True)
    with open(watcher) as pipe:  # its end comes only once every holder is dead
        assert pipe.read() == "1\n"


def test_the_command_reports_a_failure_in_every_form(cli, tmp_path):
    outputs = ["--junit", tmp_path / "audit.xml", "--save", tmp_path / "failures"]
    wrong = program("if 'value' in reply: reply['value'] *= 2")
    result = cli("audit", "--json", "--only", "beta,kl-delta", *outputs, "--", *wrong)
    beta, kl = json.loads(result.stdout)["quantities"]
    assert (result.exit_code, beta["status"], kl["status"]) == (1, "unsupported", "fail")
    assert kl["actual"] == pytest.approx(2 * float(kl["expected"]["lower"]))
    assert pacmdp.load(tmp_path / "failures" / "kl-delta.json") == pacmdp.from_json(kl["problem"])
    suite = ElementTree.parse(tmp_path / "audit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("2", "1", "1")
    assert "constant factor of 2" in cli("audit", "--only", "kl-delta", "--", *wrong).stdout
    for option in (outputs[:2], outputs[2:]):
        assert cli("audit", *option, "--", *wrong).exit_code == 2


def test_exit_statuses(cli, tmp_path):
    assert cli("audit", "--only", "kl-delta", "--", *program()).exit_code == 0
    assert cli("audit", "--only", "beta", "--junit", tmp_path / "a.xml", "--", *program()).exit_code == 1
    assert "<failure" in (tmp_path / "a.xml").read_text()
    for arguments in ([], ["--", tmp_path / "missing"], ["--only", "betta", "--", *program()], ["--timeout", "0", "x"]):
        assert cli("audit", *arguments).exit_code == 2


def test_the_workflow_s_command_passes(cli, examples, tmp_path, monkeypatch):
    (step,) = (line for line in (examples / "workflow.yml").read_text().splitlines() if "run: pacmdp" in line)
    shutil.copy(examples / "numpy_implementation.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    result = cli(*(sys.executable if word == "python" else word for word in shlex.split(step.partition("pacmdp")[2])))
    assert (result.exit_code, "15 passed, 0 failed" in result.stdout) == (0, True), result.stdout
    assert (tmp_path / "audit.xml").exists()


@pytest.mark.skipif(shutil.which("node") is None, reason="needs Node.js")
def test_the_javascript_example(cli, examples, tmp_path):
    found = audit(["node", examples / "implementation.js"], only="value,U,beta")
    assert [finding.status for finding in found.quantities] == ["pass"] * 3
    cli("vectors", "--only", "value,U,beta", "-o", tmp_path / "vectors.json")
    said = subprocess.check_output(["node", examples / "implementation.js", tmp_path / "vectors.json"], text=True)
    assert int(said.split()[0]) > 70
