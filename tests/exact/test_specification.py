"""The proof with no expert: what it proves, refutes and leaves unknown, and what it refuses."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from copy import deepcopy
from dataclasses import replace
from itertools import islice, product
from pathlib import Path

import numpy as np
import pytest

from dfst_lib import (
    AgentTable,
    BadInput,
    InvalidCertificate,
    Specification,
    TableBuilder,
    Task,
    check,
    get_task,
    prove,
    read_table,
    train,
    write_table,
)
from dfst_lib.exact import crossings, function_checker, invariants
from dfst_lib.exact.checker import digest
from dfst_lib.exact.function_checker import Invalid
from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.tasks.columns import Columns

EXAMPLES = Path(__file__).parents[2] / "examples"
ADDER = read_table(EXAMPLES / "adder.csv")


def table(rules):
    """Rules as `state read+write+move next`, with commas between them."""
    rows = (rule.split() for rule in rules.split(","))
    return AgentTable((state, *action, after) for state, action, after in rows)


class Copy(Columns):
    def answer(self, text):
        return text

    def specification(self):
        return Specification("01", 0, lambda state, bit: (0, bit))


def copy_with(**changes):
    class Changed(Copy):
        def specification(self):
            return replace(super().specification(), **changes)

    return Changed()


COPY = Copy()
RIGHT = {
    "the school method": ("coladd2", ADDER),
    "carries backwards, and overflows into the row above": (
        "coladd2",
        table(
            "a 00D 0, a 11D 1, a __S a, 0 0_U n, 0 1_U p, 1 0_U n, 1 11U c, n 00R a, n 11R a,"
            "p 01R a, c 10L k, k 10L k, k 01D b, k __U o, o _1D d, d __D b,"
            "b __R b, b 1_U n"
        ),
    ),
    "found by the search": (
        "coladd2",
        table(
            "0 __D 1, 0 0_R 0, 0 1_D 2, 1 __S 1, 1 00U 3, 2 _1U 3, 2 01U 3, 2 10L 2,"
            "3 __R 0, 3 00R 0, 3 11R 0"
        ),
    ),
    "borrows, and fails on what is no input": (
        "colsub2",
        table(
            "r 00R r, r 11R r, r __L b0, b0 00D 0, b0 11D 1, b1 00D -1, b1 11D 0, b0 __S b0,"
            "0 0_U z0, 0 1_U o1, 1 0_U o0, 1 1_U z0, -1 0_U o1, -1 1_U z1,"
            + ",".join(f"{s}{c} {x}{w}L b{c}" for s, w in ("z0", "o1") for c in "01" for x in "01")
        ),
    ),
    "stops early": ("inc2", table("r 00R r, r 11R r, r __L c, c 10L c, c 01S h, c _1S h, h 11S h")),
    "from the left": (
        "third2",
        table("0 00R 0, 0 10R 1, 1 00R 2, 1 11R 0, 2 01R 1, 2 11R 2, 0 __S 0, 1 __S 1, 2 __S 2"),
    ),
    "erases its input": (
        "parity",
        table("e 0_R e, e 1_R o, o 0_R o, o 1_R e, e _0S h, o _1S h, h 00S h, h 11S h"),
    ),
    "answers two columns late": (
        "gray",
        table(
            "s 0_R 0, s 1_R 1, 0 0_R 000, 0 1_R 101, 1 0_R 011, 1 1_R 110,"
            "0 __R w0, 1 __R w1, w0 _0R h, w1 _1R h, h __S h,"
            + ",".join(
                f"{last}{a}{b} {x}{a}R {x}{b}{int(x != last)}"
                for last, a, b, x in product("01", repeat=4)
            )
            + "".join(f",{last}{a}{b} _{a}R w{b}" for last, a, b in product("01", repeat=3))
        ),
    ),
    "leaves a long part in each of two rows": (
        COPY,
        table("z 00R z, z __S z, z 1_D 1, t 0_D 0, t 1_D 1, t __S t, 0 _0U n, 1 _1U n, n __R t"),
    ),
    "wanders on every side, and ends with its first bit far up on the right": (
        COPY,
        table(
            "s 0_L 0a, s 1_L 1a,"
            + ",".join(
                f"{b}a __L {b}b, {b}b __D {b}c, {b}c __R {b}d, {b}d __U {b}e, {b}e __R {b}f,"
                f"{b}f __R {b}g, {b}g 00R {b}g, {b}g 11R {b}g, {b}g __R {b}h, {b}h __U {b}i,"
                f"{b}i _{b}U h"
                for b in "01"
            )
            + ", h __S h"
        ),
    ),
}


def is_right(agent, task, text):
    """By the definition of a run, with nothing of the prover's."""
    cells = cells_of(text)
    fired = list(islice(rules_fired(agent, cells), 600))
    left = "".join(cells[cell] for cell in sorted(cells)).replace("λ", "")
    return bool(fired) and fired[-1].halts and left == task.answer(text)


def every_input(task, cells):
    for size in range(1, cells // task.rows + 1):
        for rows in product(map("".join, product(task.digits, repeat=size)), repeat=task.rows):
            if task.name != "colsub2" or rows[0] >= rows[1]:
                yield "/".join(rows)


def mutant(agent, rng, changed):
    """One to three entries redrawn, which may add a rule."""
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        options = [agent.states, agent.symbols, agent.symbols, "UDLRS", agent.states]
        fresh = [choices[rng.integers(len(choices))] for choices in options]
        rule, field = list(agent.rules.get((fresh[0], fresh[1]), fresh)), rng.integers(2, 5)
        rule[field] = fresh[field]
        agent = changed(agent, tuple(rule))
    return agent


def about(certificate, agent):
    """The same proof, forged to be about another table."""
    rows = [list(rule) for rule in agent.rows]
    return certificate | {"table": rows, "sha256": certificate["sha256"] | {"table": digest(rows)}}


@pytest.mark.parametrize("name", RIGHT)
def test_mutated_tables_against_brute_force(name, changed):
    task, agent = get_task(RIGHT[name][0]), RIGHT[name][1]
    inputs, rng, seen = list(every_input(task, 8)), np.random.default_rng(0), Counter()
    original = prove(agent, task)
    assert original.verdict == "proved", original.reason
    for _ in range(250):
        verdict = prove(other := mutant(agent, rng, changed), task)
        right = all(is_right(other, task, text) for text in inputs)
        seen[verdict.verdict, right] += 1
        if verdict.verdict == "refuted":
            assert task.parse(verdict.input) and not is_right(other, task, verdict.input)
        if not right:
            with pytest.raises(Invalid):
                function_checker.check(about(original.certificate, other))
    assert seen["proved", False] == 0, seen
    assert seen["proved", True] > 20 and seen["refuted", False] > 100, seen
    assert seen["unknown", True] + seen["unknown", False] <= 3, seen


def counter(length, fault):
    """It copies its input, but for one rule at the given column."""
    rules = [f"{n} 00R {n + 1}, {n} 11R {n + 1}, {n} __S {n}" for n in range(length)]
    return table(",".join([*rules, f"{length} __S h, {length} 00S h, h 00S h", *fault]))


@pytest.mark.parametrize(
    ("fault", "said"),
    [(["900 10S h"], "differ at symbol 901"), ([], "no rule"), (["900 11D x, x __D x"], "never")],
)
def test_a_table_that_fails_only_past_every_sample(fault, said):
    verdict = prove(counter(900, fault), COPY)
    assert verdict.verdict == "refuted" and said in verdict.reason and len(verdict.input) > 900


def test_a_table_that_fails_on_one_input_in_a_trillion():
    secret, builder = f"{0xC3A5F00D96:b}", TableBuilder()
    for index, bit in enumerate(secret):
        builder.on(str(index), bit, "R", str(index + 1))
        builder.on(str(index), "01_".replace(bit, ""), "S")
    builder.on("40", "01", "S")
    builder.on("40", "_", "S", write="1")
    verdict = prove(builder.build(), COPY)
    assert (verdict.verdict, verdict.input) == ("refuted", secret)


#: It flips the bit after any six ones. Its tiles are all seen on short inputs.
FLIPPER = table(
    ",".join(f"{n} 00R 0, {n} 11R {n + 1}, {n} __S 0" for n in range(6))
    + ",6 01R 0,6 11R 6,6 __S 0"
)


def test_the_spans_refute_what_no_sample_shows_and_the_checker_sees_it_too(monkeypatch):
    monkeypatch.setattr("dfst_lib.exact.prove_function.sample_inputs", lambda _: ["1" * 8])
    verdict = prove(FLIPPER, COPY)
    assert (verdict.verdict, verdict.input) == ("refuted", "1111110")
    monkeypatch.setattr(invariants.Numbers, "agree", lambda *_: True)
    with pytest.raises(Exception, match="an answer may be wrong"):
        prove(FLIPPER, COPY)


#: It moves the bits down one at a time, and goes back to the left end after each.
SHUTTLE = table(
    "t 0_D 0, t 1_D 1, t __S t, 0 _0L b, 1 _1L b, b 00L b, b 11L b, b __R f, f 00R f, f 11R f,"
    "f __U t"
)


def test_a_right_table_that_makes_many_passes_is_unknown():
    verdict = prove(SHUTTLE, COPY)
    assert verdict.verdict == "unknown" and "more than 64 times" in verdict.reason
    assert verdict.certificate is None and "to try next" in str(verdict)


def test_a_table_that_runs_on_with_no_plain_loop_is_unknown_and_says_so():
    verdict = prove(table("r 00R r, r 11R r, r _1L l, l 00L l, l 11L l, l __R r"), COPY)
    assert verdict.verdict == "unknown" and "on '0' it has not halted" in verdict.reason


@pytest.mark.parametrize(
    ("limit", "value", "said"),
    [
        ("MAX_WORK", 1000, "limit of 1,000 operations"),
        ("MAX_SEQUENCES", 3, "more than 3 crossing sequences"),
        ("MAX_STRAY", 0, "strays more than 0 cells"),
        ("MAX_VISIT", 1, "stays in one column"),
    ],
)
def test_past_a_limit_the_verdict_is_unknown(monkeypatch, limit, value, said):
    monkeypatch.setattr(crossings, limit, value)
    verdict = prove(ADDER, "coladd2")
    assert verdict.verdict == "unknown" and said in verdict.reason


def test_an_expert_is_asked_where_the_specification_gives_no_verdict():
    class Both(Copy):
        def expert(self):
            return SHUTTLE

    assert (verdict := prove(SHUTTLE, Both())).verdict == "proved" and verdict.against == "expert"
    assert prove(table("q 00S q, q 11S q"), Both()).against == "specification"


def test_rows_of_unequal_length():
    class Join(Task):
        """The upper row, which may be the shorter."""

        def sample(self, rng, size):
            sizes = size, rng.integers(1, size + 3)
            return "/".join("".join(rng.choice(["0", "1"], n)) for n in sizes)

        def answer(self, text):
            return text.split("/")[0].replace("λ", "")

        def specification(self):
            def step(ended, column):
                gaps = tuple(symbol == "λ" for symbol in column)
                resumes = any(was and not now for was, now in zip(ended, gaps, strict=True))
                return None if resumes else (gaps, column[0].strip("λ"))

            return Specification("01_", (False, False), step, rows=2, from_left=True)

    eraser = "s 00D e, s 11D e, s __D e, e 0_R e, e 1_R e, e __S e"
    assert prove(table(eraser), Join()).verdict == "proved"
    assert prove(table(eraser.replace("e 1_R e", "e 11R e")), Join()).verdict == "refuted"


def test_an_input_that_only_the_specification_takes_refutes_nothing():
    class NoZeroFirst(Copy):
        def sample(self, rng, size):
            return "1" + super().sample(rng, size)[1:]

        def hard_inputs(self, size):
            yield "1" * size

        def parse(self, text):
            if text[0] == "0":
                raise BadInput("a leading zero")
            return text

    verdict = prove(table("q 11S q"), NoZeroFirst())
    assert verdict.verdict == "unknown" and "the task takes no such input" in verdict.reason


def rarely_wrong(count, bit):
    return (count + 1) % 500, "1" if count == 450 else bit


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"end": lambda _: "1"}, "is wrong: on '0' it gives '10', but the answer is '0'"),
        ({"symbols": "0"}, "on '1' it gives no answer"),
        ({"rows": 2}, "gives no answer"),
        ({"step": rarely_wrong}, "is wrong: on '000"),
        ({"step": lambda count, bit: (count + 1, bit)}, "limit of 1,000 states"),
        ({"step": lambda state, bit: (state, int(bit))}, "a hashable state and some text"),
        ({"step": lambda state, bit: ([], bit)}, "a hashable state and some text"),
        ({"step": lambda state, bit: 1 / 0}, "ZeroDivisionError"),
        ({"end": lambda state: state}, "end should return text or None"),
        ({"rows": 0}, "from 1 to 16 rows"),
        ({"rows": 10, "symbols": "0123456789"}, "limit of 100,000 columns"),
        ({"symbols": "0 1"}, "is not a symbol"),
    ],
)
def test_a_faulty_specification_is_refused(changes, message):
    with pytest.raises(BadInput, match=message):
        prove(table("q 00S q, q 11S q"), copy_with(**changes))


def test_a_specification_rules_out_another_way_to_read_the_grid():
    class TopRow(Copy):
        def read_answer(self, grid):
            return grid.split("\n")[0]

    with pytest.raises(BadInput, match="its own read_answer"):
        prove(ADDER, TopRow())


@pytest.fixture
def proved(dfst):
    """The certificate of adder.csv, which lies beside it."""
    write_table(ADDER, "adder.csv")
    found = json.loads(dfst("prove", "adder.csv", "--task", "coladd2", "--json").out)
    wanted = {"verdict": "proved", "subject": "table", "against": "specification"}
    assert wanted.items() <= found.items()
    return Path(found["certificate"])


def test_the_commands_exit_statuses(dfst, proved):
    assert "computes the specification of coladd2" in dfst("check", proved).out
    refuted = dfst("prove", "adder.csv", "--task", "colsub2")
    assert refuted.status == 1 and refuted.out.endswith("input: 1/1\n")
    assert dfst("prove", "adder.csv", "--task", "reverse").refused("neither a specification")
    assert dfst("prove", "adder.csv", "--task", "coladd2", "--every-walk").refused("no expert")


def test_the_checker_runs_alone_on_the_standard_library(proved):
    Path("alone.py").write_bytes(Path(function_checker.__file__).read_bytes())
    command = [sys.executable, "-I", "-S", "alone.py", proved]
    assert subprocess.check_output(command, text=True).startswith("valid")
    proved.write_text(proved.read_text("utf-8").replace('"margin": 1', '"margin": 0'), "utf-8")
    assert subprocess.run(command, capture_output=True).stderr.startswith(b"rejected: its margin")


def test_a_certificate_is_bound_to_its_table_and_its_specification(proved, changed):
    for task, said in (("colsub2", "not that of colsub2"), ("add2", "add2 has none")):
        with pytest.raises(InvalidCertificate, match=said):
            check(proved, task)
    content = json.loads(proved.read_text("utf-8"))
    content["specification"]["ends"].pop()  # a true claim, but about fewer inputs
    Path("fewer.json").write_text(json.dumps(content))
    with pytest.raises(InvalidCertificate, match="specification was altered"):
        check("fewer.json")
    content["sha256"]["specification"] = digest(content["specification"])
    Path("fewer.json").write_text(json.dumps(content))
    with pytest.raises(InvalidCertificate, match="not that of coladd2"):
        check("fewer.json")
    write_table(changed(ADDER, ("done", "1", "0", "S", "done")), "adder.csv")
    with pytest.raises(InvalidCertificate, match="not the one in"):
        check(proved)


def places(value, path=()):
    """The way to every part of some JSON."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def test_every_set_and_every_vector_is_needed(proved):
    content = json.loads(proved.read_text("utf-8"))
    for part in ("sets", "spans"):
        for index, entry in enumerate(whole := content[part]):
            smaller = [[]] if part == "sets" else [[], [[*entry[:3], entry[3][1:]]]]
            for others in smaller:
                with pytest.raises(Invalid):
                    function_checker.check(
                        content | {part: [*whole[:index], *others, *whole[index + 1 :]]}
                    )


def test_no_tampering_gives_a_traceback_or_proves_a_wrong_table(proved, changed):
    content, rng = json.loads(proved.read_text("utf-8")), np.random.default_rng(0)
    forged = about(content, changed(ADDER, ("add 2", "1", "0", "U", "next 1")))
    junk = [None, 0, 1, -1, 0.5, float("nan"), True, "", "here", "λ", [], [[]], {}, 10**30]
    for *way, last in places({key: forged[key] for key in forged if key != "table"}):
        part = tampered = deepcopy(forged)
        for key in way:
            part = part[key]
        for value in rng.choice(len(junk), 3):
            part[last] = junk[value]
            with pytest.raises(Invalid):
                function_checker.check(tampered)
        del part[last]
        with pytest.raises(Invalid):
            function_checker.check(tampered)


def test_the_chain_from_weights_to_specification(dfst):
    name, agent = RIGHT["stops early"]
    run = train(get_task(name).taught_by(agent), "run", controller="softmax", eval_digits=5)
    assert (run.verdict.subject, run.verdict.against) == ("weights", "specification")
    chain = "teaching table on every walk, and that table computes the specification of inc2"
    assert run.verdict.verdict == "proved" and chain in run.verdict.reason
    for words in (["check"], ["prove"], ["prove", "--task", "inc2"], ["check", "--task", "inc2"]):
        assert chain in dfst(*words, "run").out
    assert dfst("solve", "0111", "--model", "run").out == "1000\n"


def test_a_broken_chain_is_rejected(root, changed):
    name, agent = RIGHT["stops early"]
    shutil.copytree(root / "tests/fixtures/v3/taught", "run")
    content = json.loads((path := Path("run/certificate.json")).read_text("utf-8"))
    other = prove(changed(agent, ("h", "0", "0", "S", "h")), name).certificate
    for teacher, said in [
        (other, "proof is of another table"),
        (content["teacher"] | {"tiles": []}, "a run may not halt|leaves the sets"),
        (7, "malformed"),
    ]:
        path.write_text(json.dumps(content | {"teacher": teacher}))
        with pytest.raises(InvalidCertificate, match=said):
            check("run")
    path.write_text(json.dumps(content | {"teacher": None}))
    assert "gives the answers of inc2 is not proved" in check("run")
    with pytest.raises(InvalidCertificate, match="not proved to do inc2"):
        check("run", "inc2")
    path.write_text(json.dumps(content))
    with pytest.raises(InvalidCertificate, match="not that of gray"):
        check("run", "gray")
    write_table(AgentTable(other["table"]), "run/expert.csv")
    with pytest.raises(InvalidCertificate, match="not the one in"):
        check("run")


@pytest.mark.parametrize("name", ["adder.certificate.json", "taught"])
def test_stored_certificates_of_a_specification_stay_valid(root, name):
    assert "computes the specification" in check(root / "tests/fixtures/v3" / name)
