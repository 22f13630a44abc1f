"""Start an SE-RRM from the weights of one with narrower heads, or with fewer special symbols."""

import torch
from torch import Tensor

from dfst_studies.serrm.model import Recurrent

FAINT = 0.3  # scales the first weights of new query and key features, which add to old logits


def _copy_attention(name: str, new: Tensor, old: Tensor, width: int, old_width: int) -> None:
    """A head has four runs of features: each half of its rotary pairs, by row and by column."""
    run, old_run = width // 4, old_width // 4
    if name.endswith("out.weight"):
        new.zero_().view(len(new), -1, run)[..., :old_run] = old.view(len(new), -1, old_run)
        return
    parts = new.view(3, -1, run, new.shape[1])  # queries, keys and values
    parts[:2] *= FAINT
    parts[:, :, :old_run] = old.view(3, -1, old_run, new.shape[1])
    parts[:2] *= (width / old_width) ** 0.25  # logits are divided by the root of the width


@torch.no_grad()
def inherit(model: Recurrent, source: Recurrent) -> None:
    """Copy the weights of `source` into `model`, so that it begins by acting nearly the same.

    Old features take the fastest rotary frequencies of a wider head, so its base must keep those
    as they were. New special symbols come first, and keep their random embeddings.
    """
    weights, widths = model.state_dict(), (model.shape.head_width, source.shape.head_width)
    for name, old in source.state_dict().items():
        if name.endswith(("qkv.weight", "out.weight")):
            _copy_attention(name, weights[name], old, *widths)
        else:
            weights[name][-len(old) :] = old
