"""Hugging Face models, with a tiny one that is made here."""

import os
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
import torch

from dfst_lib import reproduce
from dfst_studies.harness.registry import study_jobs
from dfst_studies.harness.sweep import run_job
from dfst_studies.zero import gpt2, jobs
from dfst_studies.zero.english import ARITHMETIC
from dfst_studies.zero.gpt2 import TrimmedGPT2, trimmed_weights
from dfst_studies.zero.jobs import adjusted
from dfst_studies.zero.model import HubModel, model_label

transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")


def save_model(folder, seed=0):
    """A GPT-2 whose tokenizer merges `10`."""
    words = ["<|endoftext|>", *sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet()), "10"]
    bpe = tokenizers.Tokenizer(
        tokenizers.models.BPE({word: n for n, word in enumerate(words)}, [("1", "0")])
    )
    bpe.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=bpe, eos_token=words[0])
    tokenizer.save_pretrained(folder)
    torch.manual_seed(seed)
    sizes = {"n_embd": 16, "n_layer": 1, "n_head": 2, "bos_token_id": 0, "eos_token_id": 0}
    config = transformers.GPT2Config(vocab_size=len(words), **sizes)
    transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("hub") / "tiny")


@pytest.fixture
def text():
    Path("text").mkdir()
    Path("text/cats.txt").write_text("The cat sat on 10 mats. " * 2000)
    return "text"


def test_arithmetic_is_one_token_a_symbol_though_prose_merges(tiny):
    model = HubModel(tiny)
    assert (len(model.symbols("4+6=10\n")), len(model.prose("4+6=10"))) == (7, 5)


def test_the_trimmed_gpt2_gives_the_logits_of_the_whole_one(tiny):
    whole, trimmed = HubModel(tiny), TrimmedGPT2(width=16, layers=1, heads=2)
    for weight in whole.parameters():  # so that no bias is zero, and no gain one
        torch.nn.init.normal_(weight, std=0.5)
    trimmed.load_state_dict(trimmed_weights(whole))
    ours, theirs = (m(torch.from_numpy(m.symbols("7+6-3=10\n"))[None]) for m in (trimmed, whole))
    torch.testing.assert_close(ours, theirs[..., whole.symbols(ARITHMETIC)])


def test_a_model_in_a_folder_runs_and_names_its_jobs(tiny, text):
    english, arithmetic = reproduce("zero", model=tiny, data=text)
    assert english["job"].startswith("tiny-") and english["outcome"]["perplexity"]["filtered"] > 100
    assert arithmetic["outcome"]["runs"][0]["curve"]["step"] == [2, 4]
    assert model_label(save_model("tiny", seed=1)) != model_label(tiny)


def test_the_whole_study_of_a_hub_model_runs_at_a_toy_size(tiny):
    job = study_jobs("zero", "paper", model=tiny)[-1]
    config = adjusted(job.config, 2) | {"batch": 4, "most": 4}
    _, record = run_job(replace(job, config=config), Path("jobs"))
    assert record["error"] is None
    (run,) = record["outcome"]["runs"]
    assert not run["counts"] and len(run["similarity"]) == 8


@pytest.mark.parametrize("pretraining", ["none", "published"])
def test_the_trimmed_gpt2_is_tuned_at_a_toy_size(tiny, monkeypatch, pretraining):
    monkeypatch.setattr(gpt2, "GPT2", tiny)
    for module in (gpt2, jobs):
        monkeypatch.setattr(
            module, "TrimmedGPT2", partial(TrimmedGPT2, width=16, layers=1, heads=2)
        )
    (job,) = (j for j in study_jobs("zero", "paper") if j.name == f"gpt2-tuning-{pretraining}")
    config = job.config | {"lengths": [2, 3], "factors": [1], "most": 4}
    config["training"] = config["training"] | {"late": 1}
    _, record = run_job(replace(job, config=config), Path("jobs"))
    assert [trial["steps"] for trial in record["outcome"]["trials"]] == [2, 3]
    assert any(Path("jobs").rglob(gpt2.WEIGHTS)) == (pretraining == "published")


def test_a_folder_with_no_causal_model_is_refused(dfst):
    Path("empty").mkdir()
    assert dfst("reproduce", "zero", "--model", "empty").refused("empty holds no causal model")
    transformers.BertConfig().save_pretrained("bert")
    assert dfst("reproduce", "zero", "--model", "bert").refused("bert", "not a causal")


def test_a_model_that_cannot_be_downloaded():
    command = [sys.executable, "-m", "dfst_lib", "reproduce", "zero", "--model", "absent/model"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": "hub"}
    done = subprocess.run(command, env=offline, capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and "absent/model cannot be downloaded" in line
    assert not Path("runs").exists()
