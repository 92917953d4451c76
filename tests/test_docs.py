"""The manual's examples, run as they are printed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import Server

CHECKOUT = Path(__file__).resolve().parents[1]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def run_examples(page, home):
    """Run a page's shell and Python blocks in order, each language as one session. Return what they printed."""
    with Server(home, key=None) as server:
        text = (CHECKOUT / page).read_text().replace("http://127.0.0.1:8000", server.url)
        env = {**server.env, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        blocks = re.findall(r"^```(sh|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
        python = "".join(code for language, code in blocks if language == "python")
        (home / "example.py").write_text(python)
        first = next((code for language, code in blocks if language == "python"), None)
        script = "".join(
            code if language == "sh" else "python example.py\n" * (code == first) for language, code in blocks
        )
        run = subprocess.run(["sh", "-ec", script], env=env, cwd=home, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_readmes_curl_lines_answer_as_their_comments_say(tmp_path):
    promised = re.findall(r'# "subject":(\S+)', (CHECKOUT / "README.md").read_text())
    answered = re.findall(r'"subject":("\w+"|null),"candidates"', run_examples("README.md", tmp_path))
    assert answered == promised == ['"Ada"', "null", '"Bram"']


@pytest.mark.slow
def test_getting_started_names_its_probe(tmp_path):
    assert "Ada" in run_examples("docs/getting-started.md", tmp_path).rpartition("ada-face.jpg")[2]


@pytest.mark.slow
def test_the_kiosk_page_goes_from_a_roster_to_a_display_name(tmp_path):
    printed = run_examples("docs/kiosk.md", tmp_path)
    assert "Rows with no picture: 0044" in printed and "staff keeps sightings for 30 days" in printed
    assert re.search(r"ada-face.jpg.*0042", printed) and re.search(r"ada-face.jpg.*Ada", printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_between_pages_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], target
