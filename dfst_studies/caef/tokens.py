"""The small model's tokens. Each is a cell (a digit, a head, or both) or else a word."""

import re
from collections.abc import Iterable, Sequence
from string import digits

import numpy as np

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


def longest_query(prompt: bytes) -> int:
    """Where decoding gives up. No right reply repeats an operand more than three times."""
    return 5 * len(prompt) + 32


def padded(rows: Sequence[bytes], length: int) -> np.ndarray:
    """`[row, token]`. The padding is empty prompts, which no other token sees."""
    flat = bytearray().join(row.ljust(length, bytes([PROMPT])) for row in rows)
    return np.frombuffer(flat, np.uint8).reshape(len(rows), length)


#: These three are for the positions that `layout.py` describes.
WINDOW = 2
PERIOD = 2 * WINDOW + 1  # columns are told apart only within a window, so they may repeat
LINES = 4
