"""A grammar that is too narrow must not get a wrong table proved."""

import pytest

from dfst_lib import AgentTable, BadInput, TableBuilder, Task, check, get_task, prove, run
from dfst_lib.grid.table_csv import write_table


class Walk(Task):
    """Walk right, and change nothing. The sampler draws only a and b."""

    def __init__(self, walk="lR+ bS", letters="ab"):
        self.letters, self.walk_grammar = letters, f"l: ab\nb: _\nwalk = {walk}"

    def expert(self):
        table = TableBuilder()
        table.on("q", self.letters, "R")
        table.on("q", "λ", "S")
        return table.build()

    def sample(self, rng, size):
        return "".join(rng.choice(list("ab"), size))

    def answer(self, text):
        return text


class Strict(Walk):
    def parse(self, text):
        if set(text) - set("ab"):
            raise BadInput("only a and b")
        return text


def right_for(count):
    """A table that turns every letter after the first `count` into an a."""
    rules = [(n, x, x, "R", n + 1) for n in range(count) for x in "ab"]
    rules += [(count, x, "a", "R", count) for x in "ab"]
    return AgentTable(rules + [(n, "λ", "λ", "S", n) for n in range(count + 1)])


@pytest.mark.parametrize("count", [8, 9, 30, 130])
def test_a_grammar_that_counts_is_tried_past_its_count(count):
    task = Walk("lR " + "lR? " * (count - 1) + "bS")
    verdict = prove(right_for(count), task)
    assert verdict.verdict == "refuted" and run(right_for(count), verdict.input) != verdict.input
    assert f"grammar misses step {count + 1} " in prove(task.table, task).reason


def test_a_symbol_that_grammar_and_sampler_leave_out(changed):
    task = Walk(letters="abc")
    verdict = prove(changed(task.table, ("q", "c", "a", "R", "q")), task)
    assert verdict.verdict == "refuted" and "c" in verdict.input


def test_a_rule_that_no_input_reaches_is_reported(changed):
    task = Strict(letters="abc")
    verdict = prove(changed(task.table, ("q", "c", "a", "R", "q")), task)
    assert (verdict.verdict, verdict.unreached) == ("proved", (("q", "c", "c", "R", "q"),))
    assert verdict.reason.endswith("1 rule(s) of the expert that the grammar never reaches: (q, c)")


def test_a_verdict_says_when_it_rests_on_a_users_grammar():
    write_table(Walk().table, "t.csv")
    reason = prove("t.csv", Walk()).reason
    assert "provided that the task's own walk grammar" in reason and reason.endswith("size 76")
    assert "own grammar covers every run is not checked" in check("t.certificate.json", Walk())
    free = Walk()
    free.walk_grammar = None
    for task in (free, get_task("add2")):
        assert prove(task.table, task).reason.endswith("on every input, at every length")


def test_a_sampler_with_a_largest_size_still_gets_its_proof():
    class Small(Walk):
        def sample(self, rng, size):
            return f"{rng.integers(2**size):0{size}b}".replace("0", "a").replace("1", "b")

    verdict = prove(Small().table, Small())
    assert verdict.verdict == "proved" and 55 < int(verdict.reason.split()[-1]) < 64


@pytest.mark.parametrize("grammar", [True, False], ids=["grammar", "no grammar"])
@pytest.mark.parametrize("size", [9, 40, 76])
def test_the_experts_answers_are_compared_as_far_as_the_verdict_says(size, grammar):
    task = Walk()
    task.table, task.walk_grammar = right_for(size - 1), task.walk_grammar if grammar else None
    task.hard_inputs = lambda size: iter(["b" * size])
    with pytest.raises(BadInput, match=r"expert of Walk is wrong: on .* but the answer is"):
        prove(task.table, task)


@pytest.mark.parametrize(
    ("rules", "fault"), [([], "has no rule"), ([(9, x, x, "R", 9) for x in "abλ"], "never halts")]
)
def test_an_expert_that_gives_no_answer_on_long_inputs_is_wrong(rules, fault):
    task = Walk()
    task.table = AgentTable([r for r in right_for(9).rows if r.state != "9"] + rules)
    with pytest.raises(BadInput, match=f"expert of Walk is wrong: .*{fault}"):
        prove(task.table, task)


def test_the_verdict_claims_no_size_at_which_the_expert_ran_out_of_steps():
    task = Walk()
    task.step_limit = lambda text: 13
    assert prove(task.table, task).reason.endswith("up to size 12")
