import random
import re

import pytest
import torch

from dfst_lib import load_model

BATCH = {0: torch.export.Dim("batch")}


@pytest.mark.parametrize("name", ["add2", "add2-softmax"])
def test_an_exported_dfst_gives_the_same_scores_on_another_batch(name):
    network, generator = load_model(name).network, torch.manual_seed(0)
    example = torch.zeros(2, 4, dtype=torch.long), torch.tensor([4, 4])
    exported = torch.export.export(network, example, dynamic_shapes=(BATCH, BATCH)).module()
    reads, lengths = torch.randint(4, (5, 4), generator=generator), torch.arange(5)
    torch.testing.assert_close(exported(reads, lengths), network(reads, lengths))
    with pytest.raises(RuntimeError, match="symbol indices"):
        exported(-reads, lengths)


def test_onnxruntime_adds_long_numbers_by_the_manuals_steps(root):
    page = (root / "book/exporting.md").read_text("utf-8")
    *_, export, run = re.findall(r"(?ms)^```python\n(.*?)^```", page)
    assert not re.search("torch|dfst", run)
    exec(export, {})
    exec(run, names := {})
    rng = random.Random(0)
    for a, b in ((10**100 - 1, 1), (rng.randrange(10**100), rng.randrange(10**100))):
        assert int(names["solve"](f"{a}+{b}")) == a + b
