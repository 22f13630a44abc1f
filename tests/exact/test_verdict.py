"""A verdict names what it is about, and says what the network behind a table learned."""

import json
from pathlib import Path

import pytest

from dfst_lib import Verdict, crystallize, get_task, load_model, prove
from dfst_lib.api.proving import learned
from dfst_lib.exact.verdict import Learned
from dfst_lib.learn.generalisation import reaches, sizes_up_to


def test_train_and_prove_say_what_the_network_learned(add2_run, run_copy, dfst):
    network, found = add2_run.verdict.network, add2_run.generalisation
    assert network.clusters >= network.states == len(add2_run.exact.table.states)
    assert (network.follows, network.departs) == (found.robust, found.failed_at)
    assert str(add2_run).endswith(f"at every length\n{network}")
    assert str(network) in dfst("prove", run_copy / "exact").out
    fields = json.loads(dfst("prove", run_copy / "exact", "--json").out)
    assert (fields["subject"], fields["network"]) == ("table", vars(network))


def test_crystallize_says_it_too(add2_run, run_copy, dfst):
    network = add2_run.verdict.network
    assert dfst("crystallize", run_copy, "--out", "a").out.endswith(f"{network}\n")
    fields = json.loads(dfst("crystallize", run_copy, "--out", "b", "--json").out)
    assert (fields["folder"], fields["network"]) == ("b", vars(network))


def test_crystallize_runs_no_task_file_and_the_proof_then_gives_the_length(add2_run, run_copy):
    source = "from dfst_lib.tasks import Addition\nclass Mine(Addition):\n"
    Path("mine.py").write_text(source + "    def __init__(self): super().__init__(2)\n")
    config = json.loads((path := run_copy / "config.json").read_text("utf-8"))
    path.write_text(json.dumps(config | {"task": f"{Path('mine.py').resolve()}:Mine"}))
    assert learned(exact := crystallize(run_copy, "exact")).follows is None
    assert prove(exact, "add2").network == add2_run.verdict.network
    assert prove(exact, "sub2").network.follows is None


def test_a_network_that_was_never_tested_is_run_against_its_own_table(add2_run):
    exact = crystallize(add2_run.model.network, "exact", task="add2")
    network, taught = learned(exact), get_task("add2").taught_by(exact.table)
    right = {size: reaches(add2_run.model.network, taught, size) for size in sizes_up_to(40)}
    assert all(right[size] for size in right if size <= network.follows) and network.follows >= 3
    assert not right[network.departs] if network.departs else network.follows == 40


def test_a_network_that_soon_drifts_ends_with_other_words():
    drifting, steady = (prove(f"{name}-exact") for name in ("sub10", "add10"))
    assert drifting.verdict == steady.verdict == "proved"
    assert str(drifting).endswith("follows the table up to length 5, not at 6")
    assert str(steady).endswith("follows the table up to length 400, the longest tested")


@pytest.mark.parametrize("name", ["add2", "add10", "mult2", "mult10", "sub10", "sort10"])
def test_a_shipped_tables_length_is_that_of_its_record(root, name):
    exact = load_model(f"{name}-exact")
    record = json.loads(Path(root, "results", exact.config["record"] + ".json").read_text("utf-8"))
    assert learned(exact).follows == record["outcome"]["validation"]["robust"]


def test_a_verdict_on_weights_says_so():
    verdict = prove("add2-softmax")
    assert (verdict.subject, verdict.network) == ("weights", None)
    assert str(verdict).endswith("the trained weights themselves, not a table read out of them")


@pytest.mark.parametrize(
    ("network", "words"),
    [
        (Learned(9, 4, 0), "no more walks were asked of an expert; how far it follows"),
        (Learned(9, 4, 12, 0, 1), "12 more walks were asked of an expert; it departs from the"),
    ],
)
def test_the_words_for_a_network_that_is_untested_or_wrong_at_once(network, words):
    assert "9 clusters were merged into 4 states" in str(network) and words in str(network)


def test_a_verdict_shows_itself_with_users_text_escaped():
    verdict = Verdict("refuted", "state <script>", input="<b>&", advice="<i>")
    html = verdict._repr_html_()
    assert "<strong>refuted</strong>: state &lt;script&gt;" in html
    assert "input: &lt;b&gt;&amp;" in html and "&lt;i&gt;" in html
    assert repr(verdict) == "Verdict(refuted: the table, against the expert)"
