from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from dfst_studies.serrm import growth
from dfst_studies.serrm.model import SERRM, Architecture

SMALL = Architecture(5, 1, 24, 3, 1, 16, 48, rounds=1, cycles=2, rotary_base=10.0, prefix=2)


@pytest.mark.parametrize("wider", [{}, {"head_width": 64, "rotary_base": 10_000.0}])
def test_an_heir_acts_as_its_source_but_for_its_new_features(wider, monkeypatch):
    monkeypatch.setattr(growth, "FAINT", 0.0)
    torch.manual_seed(0)
    source, heir = SERRM(SMALL), SERRM(replace(SMALL, **wider))
    grids = torch.randint(5, (2, 4, 4))
    growth.inherit(heir, source)
    assert_close(*(next(model.unroll(grids, 1)) for model in (heir, source)), atol=1e-4, rtol=0)


def test_a_new_special_symbol_comes_before_the_old_ones():
    source, heir = SERRM(SMALL), SERRM(replace(SMALL, symbols=6, specials=2))
    growth.inherit(heir, source)
    assert_close(heir.embedding[1:], source.embedding)
    assert_close(heir.prefix_embedding[1:], source.prefix_embedding)
