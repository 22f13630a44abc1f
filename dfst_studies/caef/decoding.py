"""Greedy decoding for the small model, from the prompt alone."""

import torch

from dfst_studies.caef.model import SmallModel
from dfst_studies.caef.tokens import END, decode, encode_prompt
from dfst_studies.neural.blocks import Cache

SHORTEST_REACH = 12  # tokens of the draft that a pass checks, however badly the last ones did


def _limit(prompt: bytes) -> int:
    """No right reply is longer: a composer's first writes an operand up to three times."""
    return 4 * len(prompt) + 32


@torch.inference_mode()
def reply_slowly(model: SmallModel, adapter: str, prompt: str) -> str:
    """The reference: a whole pass for each token."""
    model.use(adapter)
    start = encode_prompt(adapter, prompt)
    tokens = list(start)
    while tokens[-1] != END and len(tokens) < len(start) + _limit(start):
        tokens.append(int(model(torch.tensor([tokens], device=model.turns.device))[0, -1].argmax()))
    return decode(tokens[len(start) :]).removesuffix("<end>")


@torch.inference_mode()
def reply(model: SmallModel, adapter: str, prompt: str) -> str:
    """The same text in few passes, by Jacobi decoding (Santilli et al., arXiv 2305.10427).

    A pass reads a draft of the rest of the reply. Its predictions are kept up to and including the
    first that differs from the draft, as each of those followed only kept tokens; the others become
    the next draft. The first draft is the prompt itself, since most of a step is copying.
    """
    model.use(adapter)
    start = encode_prompt(adapter, prompt)
    tokens, draft, most = list(start), list(start[1:-1]), len(start) + _limit(start)
    caches: list[Cache] = [[] for _ in range(model.shape.layers)]
    reach = len(draft)
    while tokens[-1] != END and len(tokens) < most:
        checked = draft[: min(reach, most - len(tokens) - 1)]
        row = torch.tensor([tokens + checked], device=model.turns.device)
        predicted = model(row, caches=caches)[0, -len(checked) - 1 :].argmax(-1).tolist()
        for kept, token in enumerate(predicted, start=1):
            tokens.append(token)
            if token == END or checked[kept - 1 : kept] != [token]:
                break
        draft = predicted[kept:] + draft[len(predicted) :]
        reach = max(SHORTEST_REACH, reach // 2, 4 * kept)
        for cache in caches:
            cache[:] = [part[..., : len(tokens) - 1, :] for part in cache]
    return decode(tokens[len(start) :]).removesuffix("<end>")
