"""Every example in the README and the manual's pages runs as it is printed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("book/*.md"))]
BLOCK = re.compile(r"(?ms)^```(sh|console|python)\n(.*?)^```")
#: Commands that install, need the internet, or take hours. Those of `dfst` are only parsed.
NOT_RUN = re.compile(r"make|pip |micromamba |dfst download |dfst reproduce .*--profile full")


def run_shell(script, dfst):
    lines = script.splitlines()
    for line in filter(NOT_RUN.match, lines):
        if line.startswith("dfst "):
            assert dfst(*shlex.split(line, comments=True)[1:], "--help").status == 0, line
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", "\n".join(line for line in lines if not NOT_RUN.match(line))],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"{script}\n{done.stderr[-2000:]}"


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_a_pages_examples_run_in_order(page, dfst):
    for folder in ("examples", "notebooks"):
        shutil.copytree(ROOT / folder, folder)
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if language == "sh":
            run_shell(text, dfst)
        elif language == "python":
            exec(text, {})
        else:
            for command, printed in re.findall(r"(?m)^\$ dfst (.*)\n((?:[^$].*\n)*)", text):
                assert dfst(*shlex.split(command))[:2] == (0, printed)


def test_a_faulty_example_is_noticed(dfst):
    for script in ("dfst solve 1+1 --bse 2\ntrue", "dfst download --outt data"):
        with pytest.raises(AssertionError):
            run_shell(script, dfst)
