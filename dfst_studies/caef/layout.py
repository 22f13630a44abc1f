"""The small model's tokens, and their column positions: all that it is told besides the text.

A token is a cell (a digit, a head, or both) or else a word. A cell's column is its place in its
number, counted from the left, or from the right in a mirrored prompt. A command stands in the
column of its block's furthest head, and other words in column 0. A token sees the earlier words,
and the earlier cells within `WINDOW` columns. So the digits that belong together are lined up for
the model, and an aligner's reversal is a copy, column by column.

Nothing about a reply's token depends on a later token, so free decoding has the same layout.
"""

import re
from collections.abc import Iterable, Sequence
from string import digits
from typing import NamedTuple

import numpy as np
import torch
from jaxtyping import Bool, Int
from torch import Tensor

from dfst_studies.caef.notation import (
    COMMANDS,
    COMPOSERS,
    EXECUTORS,
    FIELDS,
    FLAGS,
    LONG,
    LONG_COMMANDS,
    OPERATORS,
    PROSE,
    STATES,
)

_CELLS = (*digits, *(f"^{digit}" for digit in digits), "^")
_MARKS = ("<prompt>", "<mirrored>", "<reply>", "<end>")
_WORDS = (
    *("\n", " /", " ", "True", "False", *OPERATORS, *EXECUTORS, *COMPOSERS, *PROSE),
    *(f" {word}" for word in (*STATES, *COMMANDS)),
    *(f" {field}:" for field in FIELDS),
    *(f" flag={flag}" for flag in FLAGS),
)
#: Only a model with long adapters has these tokens, so they come last.
LONG_WORDS = (*LONG.values(), *(f" {word}" for word in LONG_COMMANDS))
VOCABULARY = tuple(dict.fromkeys((*_CELLS, *_MARKS, *_WORDS, *LONG_WORDS)))
FIRST_HEAD, FIRST_WORD = len(digits), len(_CELLS)
PROMPT, MIRRORED, REPLY, END, NEWLINE, SLASH = range(FIRST_WORD, FIRST_WORD + 6)

# Long tokens are first replaced by one character each, so that digits cost no Python.
_STAND_INS = {
    token: chr(128 + index) for index, token in enumerate(t for t in VOCABULARY if len(t) > 1)
}
_LONG = re.compile(f"({'|'.join(map(re.escape, sorted(_STAND_INS, key=len, reverse=True)))})")
_CHARACTERS = "".join(_STAND_INS.get(token, token) for token in VOCABULARY).encode("latin-1")
_INDICES = bytes.maketrans(_CHARACTERS, bytes(range(len(VOCABULARY))))


def encode(text: str) -> bytes:
    """A byte a token. The text must be made of tokens."""
    pieces = _LONG.split(text)
    pieces[1::2] = map(_STAND_INS.__getitem__, pieces[1::2])
    return "".join(pieces).encode("latin-1").translate(_INDICES)


def decode(tokens: Iterable[int]) -> str:
    return "".join(VOCABULARY[token] for token in tokens)


def encode_prompt(adapter: str, prompt: str) -> bytes:
    """The first token says whether the prompt's digits are to be numbered from the right."""
    mirrored = adapter.endswith(("aligner", "reversed"))
    return bytes([MIRRORED if mirrored else PROMPT]) + encode(prompt) + bytes([REPLY])


def encode_query(adapter: str, prompt: str, reply: str) -> bytes:
    return encode_prompt(adapter, prompt) + encode(reply) + bytes([END])


def padded(rows: Sequence[bytes], length: int) -> np.ndarray:
    """`[row, token]`. The padding is empty prompts, which no other token sees."""
    flat = bytearray().join(row.ljust(length, bytes([PROMPT])) for row in rows)
    return np.frombuffer(flat, np.uint8).reshape(len(rows), length)


WINDOW = 2
PERIOD = 2 * WINDOW + 1  # columns are told apart only within a window, so they may repeat
LINES = 4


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
