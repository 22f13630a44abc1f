"""Put a trained CAEF model to work on users' problems."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from dfst_lib.errors import BadInput, DFSTError, DFSTWarning, excerpt
from dfst_lib.files import PathLike, read_lines
from dfst_lib.grid.inputs import TITLE_LINES
from dfst_lib.records.record import PACKAGE
from dfst_studies.caef.driver import MAX_QUERIES, Ask, Driver, Query
from dfst_studies.caef.notation import ADAPTERS
from dfst_studies.caef.request import read_request

SHIPPED = PACKAGE / "pretrained" / "caef" / "model.safetensors"
Watch = Callable[[Query], object]


def _load(path: Path) -> Ask:
    """Only here is torch imported, so a bad problem is refused at once."""
    if path.is_dir():
        from dfst_studies.caef.huggingface import Pretrained

        tuned = Pretrained.load(path)
        ask: Ask = tuned.reply
        adapters = tuned.adapters
    else:
        from dfst_studies.caef.decoding import reply
        from dfst_studies.caef.model import load_model

        model = load_model(path)
        ask, adapters = partial(reply, model), list(model.slots)
    if missing := [name for name in ADAPTERS if name not in adapters]:
        raise BadInput(f"{path} is not a whole CAEF model: it has no adapter named {missing[0]}")
    return ask


def _asker(model: PathLike | None) -> Ask:
    return _load(SHIPPED if model is None else Path(model))


def _check_budget(max_queries: int) -> None:
    if max_queries < 1:
        raise BadInput(f"the budget must be at least 1 query, not {max_queries}")


def solve_caef(
    problem: str,
    model: PathLike | None = None,
    *,
    max_queries: int = MAX_QUERIES,
    watch: Watch | None = None,
) -> str:
    """A model's answer to one problem, which may stand in a short sentence.

    `model` is a weights file or a folder of peft adapters; by default the shipped model answers.
    `watch` is called with each query as soon as it has its reply.

    >>> solve_caef("What is 85 + 7?")
    '92'
    """
    _check_budget(max_queries)
    sentence = read_request(problem, max_queries)
    return Driver(_asker(model), max_queries, watch).solve(sentence)


@contextmanager
def _on_line(path: PathLike, number: int) -> Iterator[None]:
    try:
        yield
    except DFSTError as error:
        kind = BadInput if isinstance(error, BadInput) else DFSTError
        raise kind(f"{path}, line {number}: {error}") from None


def _read_sentences(path: PathLike, budget: int) -> dict[int, str]:
    """By line number, less comments, a title, and the empty cells that a spreadsheet adds."""
    sentences: dict[int, str] = {}
    titles: list[str] = []
    for number, line in read_lines(path):
        if not (line := line.strip('",;\t ')) or line[0] == "#":
            continue
        wordy = re.search(r"[^\W\d]{3}", line) and not re.search(r"\d\D+\d|\d\s*[-+*/<>=]", line)
        if wordy and not sentences and len(titles) < TITLE_LINES:
            titles.append(f"{path}, line {number}: took {excerpt(line)} for a title")
            continue
        with _on_line(path, number):
            sentences[number] = read_request(line, budget)
    if not sentences:
        raise BadInput(f"{path} holds no problems")
    for title in titles:
        warnings.warn(title, DFSTWarning, stacklevel=3)
    return sentences


def solve_caef_file(
    path: PathLike,
    model: PathLike | None = None,
    *,
    max_queries: int = MAX_QUERIES,
    watch: Watch | None = None,
) -> Iterator[str]:
    """The answer to each line of a file. Every line is checked before the first is solved."""
    _check_budget(max_queries)
    sentences, ask = _read_sentences(path, max_queries), _asker(model)

    def answer(number: int) -> str:
        with _on_line(path, number):
            return Driver(ask, max_queries, watch).solve(sentences[number])

    return map(answer, sentences)
