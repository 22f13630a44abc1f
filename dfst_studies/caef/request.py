"""Check what a user typed, before any query. These checks can only refuse: they never answer."""

import re
import unicodedata

from dfst_lib.errors import BadInput, excerpt
from dfst_studies.caef.driver import OverBudget
from dfst_studies.caef.notation import OPERATORS
from dfst_studies.caef.tokens import PROSE
from dfst_studies.caef.wordings import MAX_PROSE, squeezed

MAX_DIGITS = 300
MAX_CHARACTERS = 10_000
_SPELLINGS = str.maketrans("×·⋅✕−–—‘’“”¿¡", "****---''\"\"?!")
#: Words that would change an expression's value if they stood next to it.
_ARITHMETIC = (
    "plus|minus|times|divided|multiplied|mod|modulo|half|twice|double|squared?|cubed?|sqrt|root"
    "|log|factorial|percent|hundred|thousand|million|billion"
)
_KNOWN = ", ".join(OPERATORS)


def _plain(text: str) -> str:
    """One spelling for each sign, and no accents or invisible characters."""
    text = re.sub(r"[²³¹⁰-₟]", "^", text)  # normalising would turn 2² into 22
    text = unicodedata.normalize("NFKD", text).translate(_SPELLINGS).replace("÷", "/")
    return "".join(c for c in text if unicodedata.category(c) not in ("Mn", "Cf")).lower()


def _operator(between: str, shown: str) -> str:
    operator = "*" if (sign := squeezed(between)) == "x" else sign
    if operator in OPERATORS:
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
    word = re.search(rf"\b({_ARITHMETIC})(?: of| by)?[\s(]*$", before)
    if word := word or re.match(rf"[\s),]*({_ARITHMETIC})\b", after):
        raise BadInput(f"{shown} has {word[1]!r} beside its expression; the model reads no words")
    if len(squeezed(before + after)) > MAX_PROSE:
        raise BadInput(f"{shown} has more than {MAX_PROSE} characters around its expression")


def _check_operands(a: int, operator: str, b: int, shown: str, budget: int) -> None:
    if operator == "//" and b == 0:
        raise BadInput(f"{shown} is a division by zero")
    if operator == "-" and a < b:
        raise BadInput(f"{shown} has a negative difference; put the larger number first")
    rounds = b if operator == "*" else a // b if operator == "//" else 0
    # A round is three calls of four queries or more, and one of them walks a whole long operand.
    if rounds * (11 + len(str(a if operator == "*" else b))) > budget:
        raise OverBudget(budget)


def read_request(text: str, budget: int) -> str:
    """The sentence as the router reads it, less any leading zeros.

    >>> read_request("What is 085 × 7?", 5000)
    'whatis85*7?'
    """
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
    _check_operands(int(a), operator, int(b), shown, budget)
    return squeezed(f"{before.rstrip('= ')}{a}{operator}{b}{after}")
