import ast
import json
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dfst_lib import BadInput, InvalidCertificate, Trace, check
from dfst_lib.exact import checker
from dfst_lib.exact.grammar import WalkGrammar

CLASSES = "a: 0\nb: 01\n"
EXPRESSIONS = st.recursive(
    st.sampled_from(["aR", "bR", "bL"]),
    lambda inner: st.builds(
        str.format, st.sampled_from(["{} {}", "({} | {})", "({})*", "({})+", "({})?"]), inner, inner
    ),
    max_leaves=8,
)


@pytest.fixture
def certificate(add2_run):
    return json.loads((add2_run.exact.folder / "certificate.json").read_text())


def check_content(certificate, reseal=True):
    if reseal:
        certificate["sha256"] = {
            part: checker.digest(certificate[part]) for part in certificate["sha256"]
        }
    Path("proof.json").write_text(json.dumps(certificate))
    return check("proof.json")


def test_the_checker_stands_alone(add2_run):
    source = Path(checker.__file__).read_text()
    imports = [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Import | ast.ImportFrom)]
    assert {getattr(n, "module", n.names[0].name) for n in imports} <= sys.stdlib_module_names
    Path("checker.py").write_text(source)
    command = [sys.executable, "-I", "-S", "checker.py", add2_run.exact.folder / "certificate.json"]
    assert subprocess.check_output(command, text=True).startswith("valid")


def test_every_triple_and_every_action_is_needed(certificate):
    assert check_content(certificate).startswith("valid")
    invariant, table = certificate["invariant"], certificate["table"]
    for index in range(len(invariant)):
        with pytest.raises(InvalidCertificate, match="invariant"):
            check_content(certificate | {"invariant": invariant[:index] + invariant[index + 1 :]})
    for index, (state, read, write, move, after) in enumerate(table):
        for rule in (
            [state, read, "01"[write == "0"], move, after],
            [state, read, write, "UD"[move == "U"], after],
        ):
            with pytest.raises(InvalidCertificate, match="does not act as"):
                check_content(certificate | {"table": [*table[:index], rule, *table[index + 1 :]]})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: {"grammar": c["grammar"] + "less = dR\n"}, "grammar is not that of add2"),
        (lambda c: {"expert": c["expert"][:1]}, "expert is not that of add2"),
        (lambda c: {"expert": [[f.replace("λ", "_") for f in r] for r in c["expert"]]}, "misspelt"),
        (
            lambda c: {"expert": [[int(f) if f.isdigit() else f for f in r] for r in c["expert"]]},
            "not text",
        ),
        (lambda c: {"task": "add10"}, "not that of add10"),
        (lambda c: {"task": "evil.py:Task"}, "not built in"),
        (lambda c: {"table": c["table"] + c["table"][:1]}, "two rules"),
        (lambda c: {"format_version": 2}, "format_version"),
        (lambda c: {"invariant": 7}, "malformed"),
        (lambda c: {"grammar": ""}, "malformed"),
        (lambda c: {"table": []}, "malformed"),
    ],
)
def test_tampering_is_rejected_even_with_fresh_digests(certificate, change, message):
    with pytest.raises(InvalidCertificate, match=message):
        check_content(certificate | change(certificate))


def test_digests_and_weights_are_bound(certificate, run_copy):
    certificate["table"].append(["spare", "0", "0", "S", "spare"])
    with pytest.raises(InvalidCertificate, match="table was altered"):
        check_content(certificate, reseal=False)
    check_content(certificate)
    Path("proof.json").replace(run_copy / "exact" / "certificate.json")
    with pytest.raises(InvalidCertificate, match="not the one in"):
        check(run_copy / "exact")


@given(
    EXPRESSIONS,
    EXPRESSIONS,
    st.lists(st.lists(st.sampled_from(["0R", "1R", "1L"]), min_size=1, max_size=4), min_size=10),
)
def test_a_grammar_means_what_its_regular_expression_does(part, whole, walks):
    expression = f"{whole} ({part} | aR)* | ({part} | aR)"
    pattern = re.sub(
        r"([ab])([RL])", lambda m: f"({'0' if m[1] == 'a' else '[01]'}{m[2]})", expression
    )
    grammar = WalkGrammar(f"{CLASSES}PART = {part} | aR\nwalk = {whole} PART* | PART")
    for walk in map("".join, walks):
        covered = grammar.first_uncovered(Trace(walk[::2], walk[::2], walk[1::2])) is None
        assert covered == bool(re.fullmatch(pattern.replace(" ", ""), walk))


@pytest.mark.parametrize(
    "body",
    [
        "(aR",
        "aR)",
        "aR |",
        "cR",
        "aQ",
        "* aR",
        "()",
        "(| aR)",
        "",
        "(" * 200 + "aR" + ")" * 200,
        "walk",
    ],
)
def test_a_malformed_grammar_is_reported_by_line(body):
    with pytest.raises(BadInput, match="line 3"):
        WalkGrammar(f"{CLASSES}walk = {body}")


@given(st.text("abRL()|*+? =:\nX", max_size=25))
def test_any_grammar_that_is_accepted_is_one_that_the_checker_reads(body):
    with suppress(BadInput):  # any other error would come from the checker's reading
        steps = WalkGrammar(f"{CLASSES}w = aR {body}").steps
        assert all(symbols in ("0", "01") and move in "RL" for symbols, move in steps[1:])
