"""Each format keeps its meaning, and what cannot be represented is refused by name and line."""

from pathlib import Path
from textwrap import dedent, indent

import pytest

from dfst_lib.errors import BadInput, DFSTWarning
from dfst_lib.grid.table import AgentTable
from dfst_lib.machines.reading import read_machine


def machine(text, name="machine.txt"):
    Path(name).write_text(dedent(text).lstrip("\n"), encoding="utf-8")
    return read_machine(name)


def jflap(*transitions, kind="turing", states=None, more=""):
    """The first transition is on line 4."""
    states = states or '<state id="0"><initial/></state><state id="1" name="end"><final/></state>'
    tags = "from", "to", "read", "write", "move"
    rows = [
        "".join(f"<{tag}>{text}</{tag}>" for tag, text in zip(tags, row.split(","), strict=True))
        for row in transitions
    ]
    body = "".join(f"<transition>{row}</transition>\n" for row in rows)
    automaton = f"<automaton>\n{states}\n{body}</automaton>"
    return f"<structure>\n<type>{kind}</type>{more}{automaton}</structure>"


YAML = "blank: ' '\nstart state: a\ntable:\n  a:\n"


@pytest.mark.parametrize(
    ("text", "steps", "marks", "state"),
    [
        ("1RB1LB_1LA1RZ", 6, 4, "Z"),
        ("1RB1RZ_0RC1RB_1LC1LA", 14, 6, "Z"),
        ("1RB1LB_1LA0LC_1RZ1LD_1RD0RA", 107, 13, "Z"),
        ("1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA", 47_176_870, 4098, "Z"),
        ("1RB2LA1RA1RA_1LB1LA3RB1RZ", 3_932_964, 2050, "Z"),
        ("1rb1lb_1la---", 6, 4, "halt"),
        ("1RB 1LB_1LA 1RZ", 6, 4, "Z"),
        ("1RB1LB 1LA1RZ", 6, 4, "Z"),
        ("1RB 1LB  1LA 1RZ", 6, 4, "Z"),
        ("1RB 1LB 1LA 0LC 1RZ 1LD 1RD 0RA", 107, 13, "Z"),
        ("1RB 2LB 1RZ 2LA 2RB 1LB", 38, 9, "Z"),
    ],
)
def test_the_busy_beavers_match_their_known_results(text, steps, marks, state):
    outcome = read_machine(text).run("")
    assert (outcome.steps, len(outcome.output.replace("0", "")), outcome.state) == (
        steps,
        marks,
        state,
    )


@pytest.mark.parametrize("key", ["[0, 1]", "0,1", "'0, 1'", "['0', '1']"])
def test_yaml_keys_may_hold_several_symbols(key):
    found = machine(YAML + f"    {key}: R\n    ' ': {{write: '!', L: b}}\n  b:\n")
    assert found.run("01") == ("01!", 3, "b", None)


def test_yaml_reads_truth_values_as_text_and_has_synonyms_and_stays():
    found = machine("""
        input: 0010
        blank: 0
        start state: on
        synonyms:
          refuse: {R: no}
        table:
          on:
            0: {R}
            1: {N: off}
            2: refuse
          off:
            1: {write: 2, N: yes}
          yes:
          no:
    """)
    assert found.run(found.example) == ("2", 4, "yes", True)
    assert found.run("2") == ("2", 1, "no", False)
    assert found.run("3") == ("3", 0, "on", False)


@pytest.mark.parametrize(
    "rule", ["x: {write: y, R}\t", "x:\t{write:\ty,\tR}\t# note\n\t", "\tx: {write: y, R}"]
)
def test_yaml_takes_tabs_where_the_site_does(rule):
    assert machine(YAML + f"    {rule}\n").run("xx").output == "yy"


@pytest.mark.parametrize(
    ("rules", "text", "output"),
    [
        (["[a,b]: {write: x, R}", "b: {write: y, R}"], "ab", "xy"),
        (["b: {write: y, R}", "[a,b]: {write: x, R}"], "ab", "xx"),
        (["[0,1]: {write: x, R}", "1: {write: y, R}"], "01", "xx"),  # js-yaml puts the 1 first
    ],
)
def test_of_two_yaml_keys_for_a_symbol_the_later_wins(rules, text, output):
    assert machine(YAML + indent("\n".join(rules), "    ")).run(text).output == output


def test_yaml_as_the_site_downloads_it():
    wrapped = "name: one\nsource code: |\n" + indent(YAML + "    x: {write: y, R}\n", "  ")
    assert machine(wrapped + "positions:\n  a: {x: 1, y: 2}\n").run("xx").output == "yy"
    with pytest.raises(BadInput, match="line 7: 'Q' is neither"):
        machine(wrapped.replace("{write: y, R}", "Q"))


def test_yaml_constructs_nothing():
    with pytest.raises(BadInput, match="line 5"):
        machine(YAML + "    x: !!python/object/apply:os.mkdir [made]\n")
    assert not Path("made").exists()


@pytest.mark.parametrize("order", [1, -1])
def test_morphetts_most_specific_rule_wins_in_any_order(order):
    rules = [
        "0 a 1 r *",
        "0 * 2 r s",
        "s c 3 r *",
        "* b 4 r * !",
        "* * 5 r *",
        "* _ * * HALT ; end",
    ]
    assert machine("\n".join(rules[::order])).run("abcbz") == ("12345", 6, "HALT", None)


def test_morphetts_input_marks_blanks_and_the_head():
    found = machine("0 _ _ * halt\n0 * x l 0")
    assert found.run("a b*cd") == ("a_xxd", 3, "halt", None)
    assert found.run("ab*") == ("ab", 1, "halt", None)
    with pytest.raises(BadInput, match="head's start"):
        found.grid_input("a*b")


def test_morphetts_later_rule_holds_with_a_warning():
    with pytest.warns(DFSTWarning, match="line 2"):
        assert machine("0 a b r halt\n0 a c r halt").run("a").output == "c"


def test_a_halting_states_name_gives_the_verdict():
    found = machine("0 a a * halt-accept\n0 b b * halt-reject\n0 c c * halt")
    assert [found.run(text).accepted for text in "abcd"] == [True, False, None, False]


def test_jflap_has_blanks_wildcards_and_verdicts():
    found = machine(jflap("0,0,!a,~,R", "0,1,a,,S", "1,1,~,x,R"))
    assert found.run("bzab") == ("bz□b", 3, "end", True)
    assert machine(jflap("0,1,,x,L")).run("a") == ("a", 0, "q0", False)


def test_jflap_blocks_with_nothing_inside_are_states():
    blocks = '<block id="0"><initial/></block><block id="1"><final/></block><Machine0/><Machine1/>'
    for kind in "turing", "turingbb":
        found = machine(jflap("0,1,a,b,R", states=blocks, kind=kind))
        assert found.run("a") == ("b", 1, "q1", True)


def test_the_simulators_rules_take_two_lines():
    found = machine("""
        name: x // a comment
        init: p
        accept: q, r

        p,a
        s,a,-
        s, a
        r, /, >
    """)
    assert found.run("a_a") == ("/_a", 2, "r", True)
    assert found.run("") == ("", 0, "p", False)


INNER = '<block id="0"><initial/></block><Machine0>\n<block id="0"/></Machine0>'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (YAML + "    x: R\n    x: L", "line 6: 'x' is given twice"),
        (YAML + "    x: [R, L]", "line 5: .* nondeterministic"),
        (YAML + "    x: {R: b}", "line 5: the state 'b' is not in the table"),
        (YAML + "    xy: R", "line 5: 'xy' is not a symbol"),
        (YAML + "    x: {write: y}", "line 5: an instruction has one of"),
        (YAML + "    x: {R: a", "line 5: not valid YAML"),
        ("tapes: 2\n" + YAML, "line 1: .* several tapes"),
        (YAML.replace("blank", "blanc"), "'blank' is missing"),
        ("0 a b r 0\n0 b b up 0", "line 2: unknown move 'up'"),
        ("0 a b r 0\n\n0 b b r", "line 3: .* five fields"),
        ("q a b r q", "state 0"),
        (jflap("0,1,a,a,R", "0,0,a,a,R"), "line 5: .* nondeterministic"),
        (jflap("0,1,!a,a,R", "0,0,!b,a,R"), "line 5: .* nondeterministic"),
        (jflap("0,7,a,a,R"), "line 4: .* ids of states"),
        (jflap(kind="fa"), "line 2: the type is 'fa'"),
        (jflap(more="<tapes>2</tapes>"), "line 2: .* several tapes"),
        (jflap(states=INNER), "line 4: nested building blocks"),
        (jflap("0,1,a,a,R").replace("n><from", 'n block="true"><from'), "line 4: .* blocks"),
        (jflap("0,1,a}w,w,R"), "line 4: .* variable"),
        ('<structure type="turing">\n</structure>', "line 1: .* JFLAP 8"),
        (jflap(states='<state id="0"/>'), "one initial state"),
        (jflap("0,1,a,a,R")[:-9], "line 5: cut off"),
        ('<!DOCTYPE x [<!ENTITY a "b">]>\n' + jflap(), "line 1: .* DOCTYPE"),
        ("init: p\np,a,b\np,a,b,>,>", "line 2: .* several tapes"),
        ("init: p\np,a\np,a,>\np,a\np,b,>", "line 4: .* nondeterministic"),
        ("init: p\np,a\np,a,>\np,b", "line 4: a rule's second line"),
        ("accept: q\np,a\nq,a,>", "init: should name a state"),
        ("1RB1LB_1LA", "line 1: state B"),
        ("1RB2LB_1LA1RZ", "line 1: .* symbol with no triple"),
        ("a shopping list", "no known format"),
        pytest.param("0 a a r 0\n" + ";" * 2**20, "limit of 1 MB", id="large"),
    ],
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(BadInput, match=f"^machine.txt.*{message}"):
        machine(text)


@pytest.mark.parametrize("name", ["add.yaml", "copy.tm", "abc.jff", "sort.txt", "beaver.txt"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_is_saved_or_named(root, name, encoding):
    clean = root / "examples/machines" / name
    Path("saved").write_text(clean.read_text(), encoding, newline="\r\n")
    assert read_machine("saved") == read_machine(clean)


def test_an_agent_table_stays_a_table(root):
    assert isinstance(read_machine(root / "examples/increment.csv"), AgentTable)
