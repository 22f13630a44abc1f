"""The column positions of the small model's tokens: all that it is told besides the text.

A token is a cell (a digit, a head, or both) or else a word. A cell's column is its place in its
number, counted from the left, or from the right in a mirrored prompt. A command stands in the
column of its block's furthest head, and other words in column 0. A token sees the earlier words,
and the earlier cells within `WINDOW` columns. So the digits that belong together are lined up for
the model, and an aligner's reversal is a copy, column by column.

Nothing about a reply's token depends on a later token, so free decoding has the same layout.
"""

from typing import NamedTuple

import torch
from jaxtyping import Bool, Int
from torch import Tensor

from dfst_studies.caef.tokens import (
    END,
    FIRST_HEAD,
    FIRST_WORD,
    MIRRORED,
    NEWLINE,
    PROMPT,
    REPLY,
    SLASH,
    WINDOW,
)


class Layout(NamedTuple):
    """Each is `[row, token]`. A row may hold several queries, which do not see each other."""

    word: Tensor  #: whether it is a word
    label: Tensor  #: the latest word: for a cell, the name of its number
    line: Tensor  #: 0 or 1 in the prompt, 2 or 3 in the reply
    column: Tensor
    first: Tensor  #: where its query starts
    command: Tensor  #: whether it is in a command
    scored: Tensor  #: whether the next token belongs to the reply

    def visible(self, start: int, window: bool) -> Bool[Tensor, "row 1 query key"]:
        """Which keys each token from `start` on may see, causality apart."""
        first, column = self.first.short(), self.column.short()
        seen = first[:, start:, None] == first[:, None]
        if window:
            near = (column[:, start:, None] - column[:, None]).abs_() <= WINDOW
            seen &= near | self.word[:, None]
        return seen[:, None]


def lay_out(tokens: Int[Tensor, "row token"]) -> Layout:
    """Work out each token's column, label and line from the tokens alone."""
    length = tokens.shape[1]
    places = torch.arange(length, device=tokens.device)

    def latest(marked: Tensor) -> Tensor:
        return (places * marked).cummax(1).values

    word = tokens >= FIRST_WORD
    last_word, first = latest(word), latest((tokens == PROMPT) | (tokens == MIRRORED))
    reply_start, line_break = latest(tokens == REPLY), latest(tokens == NEWLINE)
    in_reply, half_start = reply_start > first, first.maximum(reply_start)
    line_start = half_start.maximum(line_break)

    next_word = length - 1 - latest(word.flip(1)).flip(1)
    mirrored = (tokens.gather(1, first) == MIRRORED) & ~in_reply
    column = torch.where(mirrored, next_word - places, places - last_word)
    heads = column * ((tokens >= FIRST_HEAD) & ~word)
    floor = line_start * length  # above every earlier line's heads, so the maximum starts afresh
    furthest_head = (floor + heads).cummax(1).values - floor
    command = latest(tokens == SLASH) > line_start
    column = torch.where(command, furthest_head, column)

    line = 2 * in_reply + (line_break > half_start)
    label, scored = tokens.gather(1, last_word), in_reply & (tokens != END)
    return Layout(word, label, line, column, first, command, scored)
