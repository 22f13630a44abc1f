"""Every example in the README, the manual's pages and the chapters' prose runs as it is printed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import typer

from dfst_lib.cli import app
from dfst_studies.harness.registry import STUDIES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted([*ROOT.glob("book/*.md"), *ROOT.glob("notebooks/*.ipynb")])]
#: A fenced block, with its language, or else a command in the middle of a sentence.
EXAMPLE = re.compile(r"(?ms)^(`{3,})(\S*)\n(.*?)^\1|`((?:dfst|papermill|python -m)\s[^`]+)`")
#: Commands that install, need the internet or take hours, or have a PLACEHOLDER for the reader.
NOT_RUN = re.compile(
    r"make|pip |micromamba |dfst download |dfst reproduce .*--profile (full|paper)"
    r"|(dfst|python -m) .*(?<= )[A-Z]{3,}\b"
)


def parse(line):
    """Check a `dfst` line's command, options and study. Return its other words."""
    command, words = typer.main.get_command(app), shlex.split(line, comments=True)[1:]
    while words and hasattr(command, "resolve_command") and not words[0].isupper():
        context = typer.Context(command, resilient_parsing=True)
        _, command, words = command.resolve_command(context, words)
        assert command, line
    known = {"--help"}.union(*(p.opts + p.secondary_opts for p in command.params))
    assert {word for word in words if word.startswith("--")} <= known, line
    operands = [word for word in words if not word.startswith("--")]
    if command.name == "reproduce" and operands:
        assert operands[0] in (*STUDIES, "STUDY"), line
    return operands


def run_shell(script):
    lines = script.splitlines()
    for line in filter(NOT_RUN.match, lines):
        if line.startswith("dfst "):
            parse(line)
        elif line.startswith("python -m "):
            assert find_spec(line.split()[2]), line
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", "\n".join(line for line in lines if not NOT_RUN.match(line))],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"{script}\n{done.stderr[-2000:]}"


def run_examples(page, dfst):
    for _, language, text, inline in EXAMPLE.findall(page):
        if line := " ".join(inline.split()):
            if NOT_RUN.match(line) or not line.startswith("dfst "):
                run_shell(line)
            elif parse(line):  # with no operand, as in `dfst prove --rocq`, it only names a command
                assert (done := dfst(*shlex.split(line)[1:])).status == 0, f"{line}\n{done.err}"
        elif language == "sh":
            run_shell(text)
        elif language == "python" and not text.startswith("# dfst_"):  # `source` shows a module
            exec(text, {})
        elif language == "console":
            for command, printed in re.findall(r"(?m)^\$ dfst (.*)\n((?:[^$].*\n)*)", text):
                assert dfst(*shlex.split(command))[:2] == (0, printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_a_pages_examples_run_in_order_from_the_repositorys_root(page, dfst, markdown_of):
    for folder in ("examples", "notebooks"):
        shutil.copytree(ROOT / folder, folder)
    run_examples(markdown_of(page), dfst)


@pytest.mark.parametrize(
    "page",
    [
        "```sh\ndfst solve 1+1 --bse 2\ntrue\n```",
        "```sh\ndfst download --outt data\n```",
        "Run `dfst train --agent palindrome.jff\n--inputs palindrome.inputs`.",
        "Run `dfst sudoku slove FILE`.",
        "Run `dfst reproduce exactnes --profile full`.",
        "Run `python -m dfst_lib.ship STUDY`.",
        "See `dfst prove --coq`.",
    ],
)
def test_a_faulty_example_is_noticed(page, dfst):
    with pytest.raises(AssertionError):
        run_examples(page, dfst)
