"""The `paper` profile's path, through peft."""

from dataclasses import replace
from pathlib import Path

import pytest
import torch

from dfst_lib.errors import DFSTError
from dfst_studies.caef.huggingface import Pretrained, Tuning, prompted_job
from dfst_studies.caef.machines import reference
from dfst_studies.caef.study import jobs
from dfst_studies.harness.sweep import run_job

transformers = pytest.importorskip("transformers")
pytest.importorskip("peft")
SMALL_PRETRAINED = "HuggingFaceTB/SmolLM2-135M"


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """An untrained Llama of one layer that reads bytes."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    alphabet = ["<end>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = Tokenizer(models.BPE({token: i for i, token in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    folder = tmp_path_factory.mktemp("tiny")
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>")
    wrapped.save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=len(alphabet),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
        initializer_range=0.2,
        eos_token_id=0,
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return str(folder)


def test_the_paper_profile_runs_and_its_adapters_serve_the_command(tiny, dfst):
    job = jobs("paper", model=tiny)[1]
    tuning = job.config["tuning"] | {"steps": [1, 1], "batch": 1, "digits": 2}
    config = job.config | {"tuning": tuning, "cells": [("-", 2, "random", 1)]}
    _, record = run_job(replace(job, config=config), Path("jobs"))
    assert record["error"] is None
    assert len(record["outcome"]["training"]) == 2 * 17
    assert record["outcome"]["cells"][0]["right"]["pipeline"] == 0
    outcome = dfst(
        "caef", "solve", "1+1", "--model", Path("jobs/caef", record["outcome"]["folder"])
    )
    assert (outcome.status, outcome.out) == (1, "") and "malformed route" in outcome.err


def test_a_tuned_adapter_decodes_what_it_scores_and_only_it_does(tiny, monkeypatch):
    query = reference("1+1")[0]
    monkeypatch.setattr("dfst_studies.caef.huggingface.examples", lambda *_: iter([query] * 7))
    model = Pretrained(tiny)
    for adapter in ("router", "add"):
        model.add_adapter(adapter, 8)
    model.train("router", Tuning(tiny, rate=0.01, batch=1, digits=1), 60, prose=False)
    model.save(Path("tuned"))
    loaded = Pretrained.load(Path("tuned"))
    assert loaded.reply("router", query.prompt) == query.reply
    assert loaded.margins([query])[0] > 0 > loaded.margins([query._replace(adapter="add")])[0]


def test_prompting_an_untrained_model_fails_every_part(tiny):
    assert set(prompted_job(Path(), tiny, 4, 2, 2, 0)["right"].values()) == {0}


def test_a_folder_that_is_no_model(tmp_path):
    with pytest.raises(DFSTError, match=r"cannot be downloaded|holds no causal"):
        Pretrained(str(tmp_path))


def test_smollm2s_loss_falls():
    try:
        model = Pretrained(SMALL_PRETRAINED)
    except DFSTError:
        pytest.skip(f"{SMALL_PRETRAINED} cannot be downloaded")
    torch.manual_seed(0)
    model.add_adapter("add", 8)
    tokens, labels = model._batch(reference("85+7")[2:6])

    def loss():
        with torch.no_grad():
            return model.network(input_ids=tokens, labels=labels).loss

    before = loss()
    model.train("add", Tuning(SMALL_PRETRAINED, rate=1e-3, batch=2, digits=2), 6, prose=False)
    assert loss() < 0.85 * before
