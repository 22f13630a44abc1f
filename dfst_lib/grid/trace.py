"""Traces, which say what an agent read, wrote and did but not its state, and their files."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile, pairwise
from pathlib import Path
from typing import NamedTuple

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.files import PathLike, check_version, read_lines, write_atomic
from dfst_lib.grid.table import BLANK, MOVES, symbol_from

FORMAT_VERSION = 1  # a line without the key is version 1
HOW_TO_MAKE_TRACES = (
    "a DFST learns from traces of every step (read, write and move), not from inputs and outputs; "
    "write the algorithm as an agent table or a Task, and 'dfst traces' makes them"
)


class Trace(NamedTuple):
    """One run, a character a step in each field."""

    read: str
    write: str
    move: str

    @property
    def steps(self) -> int:
        return len(self.read)


def _trace(value: object) -> Trace:
    if not isinstance(value, dict):
        example = '{"read": "1+1", "write": "1+1", "move": "RRS"}'
        raise BadInput(f"expected an object like {example}; {HOW_TO_MAKE_TRACES}")
    fields = {key.strip().lower(): item for key, item in value.items()}
    check_version("the trace", fields.get("format_version", 1), FORMAT_VERSION)
    if "move" not in fields:
        raise BadInput(f'there is no "move"; {HOW_TO_MAKE_TRACES}')
    for key in Trace._fields:
        if not isinstance(fields.get(key), str) or not fields[key].strip():
            raise BadInput(f'"{key}" should be a string with one character a step')
    read, write, move = (fields[key].strip().replace("_", BLANK) for key in Trace._fields)
    if not len(read) == len(write) == len(move):
        raise BadInput(f"read, write and move have {len(read)}, {len(write)} and {len(move)} steps")
    for symbol in set(read + write):
        symbol_from(symbol)
    if unknown := set(move.upper()) - set(MOVES):
        raise BadInput(f"unknown move {min(unknown)!r}; the moves are {' '.join(MOVES)}")
    return Trace(read, write, move.upper())


def _values(path: PathLike) -> Iterator[tuple[str, object]]:
    """Each JSON value, with the words that say where it is."""
    lines = list(dropwhile(lambda line: not set(line[1]) & set("[{}"), read_lines(path)))
    if lines and lines[0][1].startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            values = json.loads("".join(line for _, line in lines))
            if isinstance(values, list):
                yield from ((f"trace {n}", value) for n, value in enumerate(values, start=1))
            else:
                yield f"line {lines[0][0]}", values
            return
    for number, line in lines:
        try:
            yield f"line {number}", json.loads(line.removesuffix(","))
        except (ValueError, RecursionError):
            message = f"the line is cut off or is not JSON: {excerpt(line)}"
            raise BadInput(f"{path}, line {number}: {message}") from None


def read_traces(path: PathLike) -> list[Trace]:
    """Read JSON Lines, or one JSON list. A title above the first trace is passed over."""
    traces = []
    for place, value in _values(path):
        try:
            traces.append(_trace(value))
        except BadInput as error:
            raise BadInput(f"{path}, {place}: {error}") from None
    if not traces:
        raise BadInput(f"{path} holds no traces as JSON; {HOW_TO_MAKE_TRACES}")
    return traces


def write_traces(traces: Iterable[Trace], path: PathLike) -> None:
    """Write one JSON object a line. In a `.json` file, they are the items of one list."""
    lines = [json.dumps(trace._asdict(), ensure_ascii=False) for trace in traces]
    as_list = Path(path).suffix.lower() == ".json"
    write_atomic(path, "[\n" + ",\n".join(lines) + "\n]\n" if as_list else "\n".join([*lines, ""]))


def check_consistent(traces: Sequence[Trace]) -> None:
    """Refuse traces that no one agent can have made. Traces and steps are counted from 1."""
    for number, trace in enumerate(traces, start=1):
        for stay in re.finditer("S", trace.move[:-1]):
            if trace.read[stay.start()] == trace.write[stay.start()]:
                raise BadInput(
                    f"trace {number} goes on after step {stay.end()}, which stays and changes "
                    "nothing, and so ends a run"
                )
    # If any two traces contradict each other, two neighbours in this order do.
    for pair in pairwise(sorted(range(len(traces)), key=lambda index: traces[index].read)):
        first, second = (traces[index] for index in sorted(pair))
        steps = zip(zip(*first, strict=True), zip(*second, strict=True), strict=False)
        step, ours, theirs = next(
            ((n, a, b) for n, (a, b) in enumerate(steps, 1) if a != b), (0, "", "")
        )
        if step and ours[0] == theirs[0]:
            raise BadInput(
                f"traces {min(pair) + 1} and {max(pair) + 1} contradict each other at step {step}: "
                f"after reading the same symbols, one writes {ours[1]} and moves {ours[2]}, "
                f"the other writes {theirs[1]} and moves {theirs[2]}"
            )
