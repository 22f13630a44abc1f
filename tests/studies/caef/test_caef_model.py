"""The small model: its layout, its adapters, and its fast paths against their references."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dfst_lib.errors import BadInput
from dfst_studies.caef.data import examples
from dfst_studies.caef.decoding import Decoding
from dfst_studies.caef.layout import lay_out
from dfst_studies.caef.machines import reference
from dfst_studies.caef.model import (
    LoRA,
    Shape,
    SmallModel,
    joined,
    load_model,
    on_base,
    reply,
    save_model,
)
from dfst_studies.caef.plans import RIVALS, Lesson, main_plan, rival_plan
from dfst_studies.caef.scoring import margins, tally
from dfst_studies.caef.solve import SHIPPED, SHIPPED_LONG
from dfst_studies.caef.study import jobs
from dfst_studies.caef.tokens import (
    END,
    FIRST_WORD,
    VOCABULARY,
    decode,
    encode_prompt,
    encode_query,
)
from dfst_studies.caef.train import hardest_first, packed, teach
from dfst_studies.harness.sweep import run_job
from dfst_studies.neural.storage import save_weights
from dfst_studies.neural.weights_file import load_weights


def row(tokens):
    return torch.tensor([list(tokens)])


def damaged(model, noise):
    generator = torch.Generator().manual_seed(0)
    for weight in model.base_weights().values():
        weight += noise * weight.std() * torch.randn(weight.shape, generator=generator)
    return model


@torch.inference_mode()
def reply_slowly(model, adapter, prompt):
    """Plain greedy decoding: a whole pass for each token."""
    model.use(adapter)
    start = encode_prompt(adapter, prompt)
    tokens = list(start)
    while tokens[-1] != END and len(tokens) < 5 * len(start) + 32:
        tokens.append(int(model(row(tokens))[0, -1].argmax()))
    return decode(tokens[len(start) :]).removesuffix("<end>")


def columns(*query):
    tokens = row(encode_query(*query))
    return lay_out(tokens).column[tokens < FIRST_WORD].tolist()


def test_only_an_aligners_prompt_is_numbered_from_the_right():
    assert columns("add-aligner", "851+7=", "ADD q0 a:158") == [3, 2, 1, 1, 1, 2, 3]
    assert columns("router", "851+7", "ADD 851") == [1, 2, 3, 1, 1, 2, 3]


def test_a_command_stands_at_its_own_blocks_furthest_head():
    tokens = row(encode_query("add", "ADD q1 a:123^4 b:7^ / move", "ADD q1 a:1^2 / drop"))
    found = dict(zip(tokens[0].tolist(), lay_out(tokens).column[0].tolist(), strict=True))
    assert [found[VOCABULARY.index(word)] for word in (" move", " drop", " a:")] == [4, 2, 0]


@given(st.lists(st.integers(0, len(VOCABULARY) - 1), max_size=40), st.sampled_from([0, 1, -2]))
def test_no_position_depends_on_what_is_not_yet_written(future, index):
    query = reference("851+7")[index]
    written = list(encode_query(*query[:3]))[:-4]
    now, later = lay_out(row(written)), lay_out(row(written + future))
    assert all(a.equal(b[:, : len(written)]) for a, b in zip(now, later, strict=True))


@pytest.mark.parametrize("positions", ["columns", "rotary"])
def test_queries_that_share_a_row_do_not_see_each_other(positions):
    torch.manual_seed(0)
    model = SmallModel(Shape(positions=positions))
    first, second = (encode_query(*query[:3]) for query in reference("851+7")[1:3])
    together = model(row(first + second))[:, len(first) :]
    torch.testing.assert_close(together, model(row(second)), atol=1e-4, rtol=0)


def test_lora_is_the_base_plus_each_rows_own_low_rank_path():
    torch.manual_seed(0)
    layer, x = LoRA(6, 5, count=3, rank=2), torch.randn(6, 4, 6)
    torch.nn.init.normal_(layer.lora_out)
    layer.active = slice(None)
    for index, found in enumerate(layer(x)):
        own = slice(index // 2 * 2, index // 2 * 2 + 2)
        expected = layer.base(x[index]) + x[index] @ layer.lora_in[own].T @ layer.lora_out[own]
        torch.testing.assert_close(found, expected)


def test_each_stage_learns_and_leaves_the_others_weights_alone():
    torch.manual_seed(0)
    model = SmallModel(Shape(width=32, layers=2, heads=2, adapters=("add", "router")))
    lesson = Lesson(20, 2, 20, digits=3, length=64, rounds=4)
    for changes_adapters in (False, True):
        before = {name: p.clone() for name, p in model.state_dict().items()}
        if changes_adapters:
            losses = teach(model, lesson, None)["losses"]
        else:
            losses = teach(model, replace(lesson, candidates=40), "add+router")["losses"]
        changed = {name for name, p in model.state_dict().items() if not p.equal(before[name])}
        assert changed == {name for name in before if ("lora" in name) == changes_adapters}
        assert losses[-1][1] < 0.9 * losses[0][1]


def test_joined_adapters_keep_their_own_weights_and_the_shipped_base():
    base, query = load_model(SHIPPED), reference("12*34", long=True)[2]
    parts = [on_base(base, (name,), 4) for name in ("longdiv", "longmul")]
    teach(parts[1], Lesson(2, 1, 2, digits=2, length=64, rounds=1), None)
    whole = joined(parts)
    assert margins(whole, [query]) == pytest.approx(margins(parts[1], [query]), abs=1e-4)
    assert margins(whole, [query]) != pytest.approx(margins(whole, [query], adapted=False))
    for model in (whole, load_model(SHIPPED_LONG)):
        for name, weight in base.base_weights().items():
            assert model.base_weights()[name][: len(weight)].equal(weight)


def test_packing_keeps_whole_examples():
    rows, count = packed(examples("sub", 8, 0), Lesson(1, 1, 12))
    wanted = [encode_query(*query[:3]) for query in islice(examples("sub", 8, 0), count)]
    assert count > 12 and all(any(w in bytes(tokens) for tokens in rows) for w in wanted)


@pytest.mark.parametrize("noise", [0, 0.4])
def test_drafted_decoding_is_greedy_decoding_and_scoring_agrees(noise):
    model, verdicts = damaged(load_model(SHIPPED), noise), []
    for query in reference("101-99")[::5]:
        written = reply(model, query.adapter, query.prompt)
        assert written == reply_slowly(model, query.adapter, query.prompt)
        verdicts.append(written == query.reply)
        assert verdicts[-1] == (margins(model, [query])[0] > 0)
    assert all(verdicts) == (noise == 0)


@pytest.mark.parametrize("noise", [0, 0.25])
def test_the_kernel_writes_the_models_replies_even_the_wrong_ones(noise):
    save_model(damaged(load_model(SHIPPED), noise), Path("model"))
    model, fast = load_model("model"), Decoding("model")
    queries = [
        *reference("101-99")[::3],
        *reference("7" * 30 + "+385")[::8],
        *reference("12*2")[::5],
    ]
    written = [fast.reply(query.adapter, query.prompt) for query in queries]
    assert written == [reply(model, query.adapter, query.prompt) for query in queries]
    assert (written == [query.reply for query in queries]) == (noise == 0)


@pytest.mark.parametrize(
    "shape", [Shape(positions="rotary"), Shape(24, 2, 2, 3), Shape(40, 1, 1, positions="rotary")]
)
def test_the_kernel_decodes_any_shape(shape):
    torch.manual_seed(0)
    model = SmallModel(shape)
    for layer in model.adapted:
        layer.lora_out.data.normal_(std=0.2)
    save_model(model, Path("model"))
    written = Decoding("model").reply("add-aligner", "85+7=")
    assert written == reply_slowly(load_model("model"), "add-aligner", "85+7=") and written


@pytest.mark.parametrize(
    "change", [{"width": 32}, {"layers": 4}, {"heads": 0}, {"heads": 64}, {"rank": "8"}]
)
def test_the_kernel_is_given_no_weights_that_belie_their_settings(change):
    tensors, config = load_weights(SHIPPED, "CAEF")
    save_weights(Path("model"), "CAEF", tensors, {**config, **change})
    with pytest.raises(BadInput, match="do not fit its settings"):
        Decoding("model")


def test_a_margin_does_not_depend_on_the_other_queries_of_its_batch():
    model, queries = load_model(SHIPPED), list(islice(examples("add", 12, 0), 90))
    alone = [margins(model, [query])[0] for query in queries]
    assert margins(model, queries) == pytest.approx(alone, abs=1e-3)


def test_scoring_fails_a_wrong_short_or_long_reply_and_only_its_part():
    model, run = load_model(SHIPPED), reference("85+7")
    for text in ("85+7=93", "85+7=9", "85+7=920"):
        scored = tally(
            lambda q: margins(model, q), [run, [*run[:-1], run[-1]._replace(reply=text)]]
        )
        assert scored["right"] == {"router": 2, "in": 2, "executor": 2, "out": 1, "pipeline": 1}


def test_the_hardest_example_comes_first():
    queries = list(islice(examples("add", 4, 0), 9))
    queries[5] = queries[5]._replace(reply="ADD")
    assert next(hardest_first(load_model(SHIPPED), queries, True)) == queries[5]


def test_a_reply_that_never_ends_is_cut_off():
    torch.manual_seed(0)
    model = SmallModel(Shape(positions="rotary"))
    written = reply(model, "add", "ADD")
    assert written == reply_slowly(model, "add", "ADD")
    assert len(written) > len(encode_prompt("add", "ADD"))


@pytest.mark.parametrize("budget", ["quick", "short"])
def test_rivals_have_equal_size_and_compute(budget):
    plans = [rival_plan(budget, name).to_json() for name in RIVALS]
    totals = {
        (
            count * plan["shape"]["rank"],
            count * plan["adapters"]["batch"],
            plan["adapters"]["steps"],
        )
        for plan in plans
        for count in [len(plan["shape"]["adapters"])]
    }
    assert len(totals) == 1 and all(plan["base"] == plans[0]["base"] for plan in plans)


@pytest.mark.parametrize("name", ["quick-random-div2", "quick-rival-scratchpad"])
def test_quick_jobs_run(name):
    (job,) = (job for job in jobs("quick") if job.name == name)
    plan = job.config["plan"]
    plan = plan | {"base": [lesson | {"steps": 2} for lesson in plan["base"]]}
    config = job.config | {"plan": plan, "cells": job.config["cells"][:1]}
    _, record = run_job(replace(job, config=config), Path())
    assert record["error"] is None
    assert record["outcome"]["cells"][0]["right"]["pipeline"] == 0


def test_a_quick_long_job_trains_its_adapters_and_scores_them():
    (job,) = (job for job in jobs("quick") if job.name == "quick-long-random-mul2")
    config = job.config | {"plan": main_plan("short").to_json()}  # whose base is shipped
    _, record = run_job(replace(job, config=config), Path())
    (scored,) = record["outcome"]["cells"]
    assert set(scored["wrong_queries"]) == {"longmul", "longmul-aligner"}
