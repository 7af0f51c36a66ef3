"""The HTML ledger, in a real browser where there is one, and the Markdown ledger."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from pacmdp import at_most
from pacmdp.checking.claims import Claim
from pacmdp.checking.listing import ledger_markdown
from pacmdp.checking.page import ledger_html
from pacmdp.checking.registry import load_claims
from pacmdp.checking.runner import run
from pacmdp.checking.typesetting import typeset

DOCS = Path(__file__).parents[2] / "docs"
HOSTILE = "<script>document.title='taken'</script> <img src=x> x_{<i>}"
PROBE = """<script>
const visible = () => claims.filter(claim => claim.offsetHeight).map(claim => claim.id);
function choose(name, value) { form[name].value = value; form.dispatchEvent(new Event("change")); return visible(); }
const script = document.querySelector("msup"), found = {
  all: visible(),
  raised: script.lastChild.getBoundingClientRect().bottom < script.firstChild.getBoundingClientRect().bottom,
  bars: document.querySelectorAll("rect").length > 0,
  images: document.images.length,
  title: document.title,
  refuted: choose("status", "refuted"),
  refutedOfMine: choose("paper", "mine"),
};
document.querySelector("dt a").click();
document.body.textContent = JSON.stringify({...found, afterLink: visible()});
</script>"""


@pytest.fixture(scope="module")
def page():
    claims = {id: claim for id, claim in load_claims().items() if id.startswith("mrpe.lemma-B.2.eq-10")}
    claims["mine.x"] = Claim("mine.x", HOSTILE, lambda: at_most(2, 1, HOSTILE), note=HOSTILE)
    return ledger_html(claims, [run(claim, examples=10) for claim in claims.values()], seed=0)


def test_the_page_fetches_nothing(page):
    assert re.findall(r'(?:src|href)="(?!#|data:)|url\(|@import', page) == []


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_page_typesets_and_filters_in_a_browser(page, tmp_path):
    (tmp_path / "page.html").write_text(page.replace("</body>", PROBE + "</body>"), encoding="utf-8")
    flags = "headless dump-dom disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync"
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    command += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    dom = subprocess.run(
        [*command, (tmp_path / "page.html").as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    everything = ["mrpe.lemma-B.2.eq-10", "mrpe.lemma-B.2.eq-10.repaired", "mine.x"]
    assert json.loads(re.search(r"<body>(\{.*\})", dom).group(1)) == {
        "all": everything,
        "raised": True,
        "bars": True,
        "images": 0,
        "title": "Claim ledger",
        "refuted": ["mrpe.lemma-B.2.eq-10", "mine.x"],
        "refutedOfMine": ["mine.x"],
        "afterLink": everything,
    }


def test_typesetting():
    assert typeset("A bound in Lemma B.2's proof") == "A bound in Lemma B.2&#x27;s proof"
    assert typeset("P^π₁") == (
        "<math><mrow><msubsup><mi>P</mi><mrow><mn>1</mn></mrow><mrow><mrow><mi>π</mi></mrow></mrow></msubsup></mrow></math>"
    )


def test_every_statement_typesets_to_well_formed_markup():
    for text in [HOSTILE, "x^", "_(", *(f"{c.statement} {c.scope} {c.note}" for c in load_claims().values())]:
        tags = {element.tag for element in ElementTree.fromstring(f"<p>{typeset(text)}</p>").iter()}
        assert tags <= {"p", "math", "mrow", "mi", "mn", "mo", "msub", "msup", "msubsup"}


def test_the_markdown_ledger_is_current():
    assert (DOCS / "ledger.md").read_text(encoding="utf-8") == ledger_markdown(load_claims())


def test_the_errata_cover_every_negative_verdict():
    for id, claim in load_claims().items():
        if claim.expect in ("refuted", "vacuous"):
            assert f"`{id}`" in (DOCS / f"errata-{id.partition('.')[0]}.md").read_text(encoding="utf-8")
