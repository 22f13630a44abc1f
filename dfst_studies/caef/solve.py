"""Put a trained CAEF model to work on users' problems.

The reader, in plain Python, checks what was typed and spells each operator as its sign. It can
refuse or warn, but it never answers.
"""

import re
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from dfst_lib.errors import BadInput, DFSTError, DFSTWarning, excerpt
from dfst_lib.files import PathLike, read_lines
from dfst_lib.grid.inputs import TITLE_LINES
from dfst_studies.caef.driver import MAX_QUERIES, Ask, Driver, OverBudget, Query
from dfst_studies.caef.notation import (
    ADAPTERS,
    LONG_ADAPTERS,
    MAX_PROSE,
    OPERATORS,
    PROSE,
    squeezed,
)

SHIPPED = Path(__file__).with_name("pretrained") / "model.safetensors"
SHIPPED_LONG = SHIPPED.with_stem("long")
Watch = Callable[[Query], object]
Method = Literal["long", "paper"]
MAX_DIGITS = 300
MAX_CHARACTERS = 10_000
_SPELLINGS = str.maketrans("×·⋅✕−–—‘’“”¿¡", "****---''\"\"?!")
#: Operators in words, without their spaces.
_SIGNS = {"plus": "+", "minus": "-", "times": "*", "x": "*", "multipliedby": "*", "dividedby": "//"}
#: Words that would change an expression's value if they stood next to it.
_ARITHMETIC = (
    "plus|minus|times|divided|multiplied|mod|modulo|half|halved?|third|quarter|twice|thrice"
    "|doubled?|tripled?|quadrupled?|squared?|cubed?|power|sqrt|root|log|sin|cos|tan|factorial"
    "|percent|dozen|hundred|thousand|million|billion|reversed?|backwards|reciprocal|inverse"
    "|not|false|untrue|negated?|negation|opposite|binary|octal|hex|hexadecimal"
)
#: Words that only make a question of an expression. Any other gets a warning.
_FRAME = re.compile(
    "q|a|question|answer|what|what's|whats|how|much|is|it|that|true|the|value|result|of|does|do"
    "|equals?|comes?|to|makes?|compute|calculate|evaluate|solve|work|out|find|check|tell|give|me"
    "|for|please|thanks|can|could|would|you|i|need|want|know"
)
_KNOWN = ", ".join(OPERATORS)


class Request(NamedTuple):
    """A problem as the reader understood it."""

    sentence: str  #: what the router gets
    a: int
    operator: str
    b: int
    caveats: list[str]  #: why the answer may not be the one that was asked for


def _plain(text: str) -> str:
    """One spelling for each sign, and no accents or invisible characters."""
    text = re.sub(r"[²³¹⁰-₟]", "^", text)  # normalising would turn 2² into 22
    text = unicodedata.normalize("NFKD", text).translate(_SPELLINGS).replace("÷", "/")
    return "".join(c for c in text if unicodedata.category(c) not in ("Mn", "Cf")).lower()


def _operator(between: str, shown: str) -> str:
    operator = re.sub("|".join(_SIGNS), lambda word: _SIGNS[word[0]], squeezed(between))
    if operator in OPERATORS and squeezed(between) in (operator, *_SIGNS):
        return operator
    if operator.endswith("-") and operator[:-1].rstrip("(") in OPERATORS:
        raise BadInput(f"{shown} has a negative operand, and the machines take none")
    if not operator:
        raise BadInput(f"{shown} has no operator between its numbers; use one of {_KNOWN}")
    raise BadInput(f"{shown} has the unknown operator {excerpt(between.strip())}; use {_KNOWN}")


def _check_prose(before: str, after: str, shown: str) -> None:
    if re.search(r"(?:-|\bminus|\bnegative)[\s(]*$", before):
        raise BadInput(f"{shown} has a negative operand, and the machines take none")
    if stray := re.search(f"[^{re.escape(PROSE)}]", squeezed(before + after)):
        raise BadInput(f"{shown} has {stray[0]!r} outside its expression")
    if re.search(r"[a-z]\(*$|(?<![a-z])\.$", before) or re.match(r"[a-z(]|[\s)]*-", after):
        raise BadInput(f"{shown} has something joined to its expression")
    ends_sentence = after.strip() == "!" and re.search("[a-z]", before) and "what" not in before
    if re.match(r"[\s)]*!", after) and not ends_sentence:
        raise BadInput(f"{shown} has '!' after its expression, and the machines have no factorial")
    word = re.search(rf"(\b(?:{_ARITHMETIC})|(?<![a-z!])!)(?: of| by| that)?[\s(]*$", before)
    joiners = r"[\s),]*(?:(?:and|then|but|all|is|in|to|the|a) +)*"
    if word := word or re.match(rf"{joiners}({_ARITHMETIC})\b", after):
        raise BadInput(f"{shown} has {word[1]!r} beside its expression; the model reads no words")
    if len(squeezed(before + after)) > MAX_PROSE:
        raise BadInput(f"{shown} has more than {MAX_PROSE} characters around its expression")


def _caveats(before: str, expression: str, after: str) -> list[str]:
    words = re.findall(r"[a-z]+(?:'[a-z]+)?", f"{before} {after}")
    unread = [word for word in words if not _FRAME.fullmatch(word)]
    unread += re.findall(r"^\s*(!)", after)
    named = ", ".join(map(repr, dict.fromkeys(unread)))
    return [f"did not read {named}; computed only {excerpt(expression)}"] if unread else []


def parse_request(text: str) -> Request:
    """Find the one expression in a sentence. Raises `BadInput` if the machines cannot take it."""
    shown = excerpt(text.strip())
    if len(text) > MAX_CHARACTERS:
        raise BadInput(f"{shown} is too long; an operand may have up to {MAX_DIGITS} digits")
    text = _plain(text)
    if re.search(r"[0-9][.,][0-9]", text):
        raise BadInput(f"{shown} has a point or comma inside a number; write plain whole numbers")
    if re.search(r"(?<![0-9])0x[0-9]", text):
        raise BadInput(f"{shown} looks hexadecimal; to multiply by 0, write 0*")
    pieces = re.split(r"([0-9]+)", text)
    if len(pieces) != 5:
        raise BadInput(f"{shown} should hold exactly two numbers, with one of {_KNOWN} between")
    before, first, between, second, after = pieces
    operator, (a, b) = _operator(between, shown), (n.lstrip("0") or "0" for n in (first, second))
    _check_prose(before, after, shown)
    if max(len(a), len(b)) > MAX_DIGITS:
        raise BadInput(f"{shown} has an operand of more than {MAX_DIGITS} digits")
    if operator == "//" and b == "0":
        raise BadInput(f"{shown} is a division by zero")
    if operator == "-" and int(a) < int(b):
        raise BadInput(f"{shown} has a negative difference; put the larger number first")
    expression = f"{a}{operator}{b}"
    caveats = _caveats(before, expression, after)
    if "divided" in between and int(a) % int(b):
        caveats.append(f"read 'divided by' as //, so {excerpt(expression)} is rounded down")
    sentence = squeezed(f"{before.rstrip('= ')}{expression}{after}")
    return Request(sentence, int(a), operator, int(b), caveats)


def _rough_cost(request: Request, long: bool) -> int:
    """About how many queries the rounds of a product or a quotient take; a little less, if any."""
    _, a, operator, b, _ = request
    a_digits, b_digits = len(str(a)), len(str(b))
    if operator == "*":
        return b_digits * (a_digits + b_digits // 2) if long else b * (11 + a_digits)
    if operator == "//":
        return (a_digits - b_digits) * 10 * b_digits if long else a // b * (11 + b_digits)
    return 0


def read_request(text: str, budget: int, long: bool = False, where: str = "") -> str:
    """The sentence for the router. Warns, after `where`, of whatever was not read.

    Raises `BadInput`, or `OverBudget` for a problem that plainly needs more than `budget` queries.

    >>> read_request("What is 085 times 7?", 5000)
    'whatis85*7?'
    """
    request = parse_request(text)
    if _rough_cost(request, long) > budget:
        raise OverBudget(budget)
    for caveat in request.caveats:
        warnings.warn(where + caveat, DFSTWarning, stacklevel=3)
    return request.sentence


def _adapters(path: Path) -> dict[str, Ask]:
    """How to query each adapter. Only here is torch imported, so bad input is refused at once."""
    if path.is_dir():
        from dfst_studies.caef.huggingface import Pretrained

        tuned = Pretrained.load(path)
        return dict.fromkeys(tuned.adapters, tuned.reply)
    from dfst_studies.caef.model import load_model, reply

    model = load_model(path)
    return dict.fromkeys(model.slots, partial(reply, model))


def _load(model: PathLike | None, long: bool) -> Ask:
    """The long methods need two sets of adapters. The shipped model supplies one, if need be."""
    path = SHIPPED if model is None else Path(model)
    adapters = _adapters(path)
    if long:
        only_long = set(adapters) == set(LONG_ADAPTERS)
        adapters = _adapters(SHIPPED if only_long else SHIPPED_LONG) | adapters
    if missing := [name for name in ADAPTERS if name not in adapters]:
        hint = "; for long adapters, add --method long" if LONG_ADAPTERS[0] in adapters else ""
        raise BadInput(
            f"{path} is not a whole CAEF model: it has no adapter named {missing[0]}"
            + ("" if long else hint)
        )
    return lambda adapter, prompt: adapters[adapter](adapter, prompt)


def _uses_long(model: PathLike | None, method: str | None, max_queries: int) -> bool:
    """Whether these options ask for the long methods. Raises `BadInput` if one is wrong."""
    if max_queries < 1:
        raise BadInput(f"the budget must be at least 1 query, not {max_queries}")
    if method not in (None, "long", "paper"):
        raise BadInput(f"the method must be long or paper, not {method!r}")
    return model is None if method is None else method == "long"


def solve_caef(
    problem: str,
    model: PathLike | None = None,
    *,
    max_queries: int = MAX_QUERIES,
    watch: Watch | None = None,
    method: Method | None = None,
) -> str:
    """Let a CAEF model work out one problem, and return its answer as text.

    Args:
        problem: Two whole numbers and an operator, alone or in a short sentence.
        model: A weights file or a folder of peft adapters. By default the shipped model answers.
        max_queries: How many queries of the model the problem may take.
        watch: Called with each query as soon as it has its reply.
        method: How to multiply and divide: "long", digit by digit, or "paper", by repeated
            addition. By default the shipped model uses "long", and any other "paper".

    Raises:
        BadInput: The problem, the model or an option cannot be used.
        DFSTError: The budget is too small, or the model wrote a malformed reply.

    Words that may matter but were not read are named in a `DFSTWarning`.

    >>> solve_caef("What is 85 plus 7?")
    '92'
    """
    long = _uses_long(model, method, max_queries)
    sentence = read_request(problem, max_queries, long)
    return Driver(_load(model, long), max_queries, watch, long=long).solve(sentence)


@contextmanager
def _on_line(path: PathLike, number: int) -> Iterator[None]:
    try:
        yield
    except DFSTError as error:
        kind = BadInput if isinstance(error, BadInput) else DFSTError
        raise kind(f"{path}, line {number}: {error}") from None


def _read_sentences(path: PathLike, budget: int, long: bool) -> dict[int, str]:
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
            sentences[number] = read_request(line, budget, long, f"{path}, line {number}: ")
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
    method: Method | None = None,
) -> Iterator[str]:
    """Return an iterator over the answers to a text file's problems, one for each line.

    The other arguments and the errors are those of `solve_caef`, and an error names its line.
    Every line is checked before the first is solved.
    """
    long = _uses_long(model, method, max_queries)
    sentences, ask = _read_sentences(path, max_queries, long), _load(model, long)

    def answer(number: int) -> str:
        with _on_line(path, number):
            return Driver(ask, max_queries, watch, long=long).solve(sentences[number])

    return map(answer, sentences)
