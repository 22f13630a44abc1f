"""Read a user's problem, or a file of them, in plain Python.

The model reads no words. So the reader accepts a sentence only if it knows that each word leaves
the expression's value alone, and refuses any other.
"""

import re
import warnings
from typing import NamedTuple
from unicodedata import category, normalize

from dfst_lib.errors import BadInput, DFSTWarning, excerpt
from dfst_lib.files import PathLike, read_lines
from dfst_studies.caef.notation import COMPARISONS, MAX_PROSE, OPERATORS, PROSE, squeezed

MAX_DIGITS, MAX_CHARACTERS, TITLE_LINES = 300, 10_000, 3
_SPELLINGS = str.maketrans("×·⋅✕÷−–—‘’“”¿¡", "****/---''\"\"?!")
#: Operators in words, without their spaces.
_SIGNS = {"plus": "+", "minus": "-", "times": "*", "x": "*", "multipliedby": "*", "dividedby": "//"}
#: Words and phrases that only make a question of an expression, for which 0 stands.
_ASKING = (
    "what(?:'?s| number| about)?|how(?: many| about)?|much|is|are|be|it'?s?|that|this|the|of|for|to"
    "|does|do|equals?|comes?|makes?|gives?|gets?|value|(?:correct )?(?:result|answer)|solution"
    "|(?:a )?(?:quick |follow-up |maths? )?(?:question|problem)|q(?=.*0)|a(?= *[:=])|expression"
    "|(?:comput|calculat|evaluat|solv|determin)(?:e|ing)|simplify|(?:work|figure)(?:ing)?|out|find"
    "|check|tell|show|help|with|me|us|can|could|would|will|you(?: mind)?|let's|know|following"
    "|(?:i(?:'d)?|we)(?= [a-z])|need|want|like|wonder|have|here(?:'s)?|please|pls|kindly|thanks?"
    "|hi|hello|hey|ok(?:ay)?|so|now|just|quick(?:ly)?|exact(?:ly)?|calc|^and"
)
#: Words that do so only around one kind of expression.
_ASKING_FOR = {
    "+": "sum|total|add(?: up)?(?=:? 0)",
    "-": "difference|subtract(?=:? 0)",
    "*": "product|multiply(?=:? 0)",
    "//": "quotient|divide(?=:? 0)",
} | dict.fromkeys(COMPARISONS, "true or false|yes or no|true|correct|right|if|whether|holds?")
#: Digits in groups of three, with one space between the groups.
_GROUPED = re.compile(r"(?<![0-9])[1-9][0-9]{0,2}(?: [0-9]{3})+(?![0-9])")
_KNOWN = ", ".join(OPERATORS)


class Problem(NamedTuple):
    """A problem as the reader understood it."""

    sentence: str  #: what the model gets
    a: int
    operator: str
    b: int


def _plain(text: str) -> str:
    """Lower case, with one spelling for each sign, and no invisible characters.

    Characters such as ² and ① stay as they are, as they would otherwise become digits.
    """
    shown = (c for c in text if category(c) != "Cf")
    plain = (c if category(c) == "No" else normalize("NFKC", c) for c in shown)
    return "".join(plain).translate(_SPELLINGS).lower()


def _operator(between: str, shown: str) -> str:
    operator = re.sub("|".join(_SIGNS), lambda word: _SIGNS[word[0]], squeezed(between))
    if operator in OPERATORS and squeezed(between) in (operator, *_SIGNS):
        return operator
    if operator.endswith("-") and operator[:-1].rstrip("(") in OPERATORS:
        raise BadInput(f"{shown} has a negative operand, and the machines take none")
    raise BadInput(f"{shown} has the unknown operator {excerpt(between.strip())}; use {_KNOWN}")


def _check_prose(before: str, operator: str, after: str, shown: str) -> None:
    """Refuse whatever stands around the expression, unless it only asks for its value."""
    if re.search(r"(?:-|\bminus|\bnegative)[\s(]*$", before):
        raise BadInput(f"{shown} has a negative operand, and the machines take none")
    if re.search(r"[a-z]\(*$|(?<![a-z])\.$", before) or re.match(r"[a-z(]|[\s)]*-", after):
        raise BadInput(f"{shown} has something joined to its expression")
    if re.match(r"[\s)]*!", after) or re.search(r"(?<![a-z!])![\s(]*$", before):
        raise BadInput(f"{shown} has '!' beside its expression, which may mean factorial or not")
    prose = " ".join(f"{before} 0 {after}".split())
    rest = re.sub(rf"\b(?:{_ASKING_FOR[operator]}|{_ASKING})\b(?!'\w)", "", prose)
    if word := re.search(r"[^\W\d]+(?:'\w+)?", rest):
        raise BadInput(
            f"{shown} has the word {excerpt(word[0])}, which is not understood and may change the "
            "answer; give just the expression"
        )
    if stray := re.search(f"[^{re.escape(PROSE)}]", squeezed(before + after)):
        raise BadInput(f"{shown} has {stray[0]!r} outside its expression")
    yes_or_no = re.search(r"(?:^|[,.:;!] )(is|are|does)\b(?!.*(?:what|how)).*0", prose)
    if yes_or_no and operator not in COMPARISONS:
        raise BadInput(f"{shown} asks for yes or no, with {yes_or_no[1]!r}; use <, > or ==")
    if len(squeezed(before + after)) > MAX_PROSE:
        raise BadInput(f"{shown} has more than {MAX_PROSE} characters around its expression")


def read_problem(text: str) -> Problem:
    """The one expression in a sentence. Raises `BadInput` unless all of the text is understood.

    >>> read_problem("What is 1 000 times 07?")
    Problem(sentence='whatis1000*7?', a=1000, operator='*', b=7)
    """
    shown = excerpt(text.strip())
    if len(text) > MAX_CHARACTERS:
        raise BadInput(f"{shown} is too long; an operand may have up to {MAX_DIGITS} digits")
    text = _GROUPED.sub(lambda number: squeezed(number[0]), _plain(text))
    if re.search(r"[0-9]\s+[0-9]", text):
        raise BadInput(f"{shown} has two numbers with only white space, and no operator, between")
    if re.search(r"[0-9][.,][0-9]", text):
        raise BadInput(f"{shown} has a point or comma inside a number; write plain whole numbers")
    if re.search(r"(?<![0-9])0x[0-9]", text):
        raise BadInput(f"{shown} looks hexadecimal; to multiply by 0, write 0*")
    pieces = re.split(r"([0-9]+)", text)
    if len(pieces) != 5:
        raise BadInput(f"{shown} should hold exactly two numbers, with one of {_KNOWN} between")
    before, first, between, second, after = pieces
    operator, (a, b) = _operator(between, shown), (n.lstrip("0") or "0" for n in (first, second))
    _check_prose(before, operator, after, shown)
    if max(len(a), len(b)) > MAX_DIGITS:
        raise BadInput(f"{shown} has an operand of more than {MAX_DIGITS} digits")
    if operator == "//" and b == "0":
        raise BadInput(f"{shown} is a division by zero")
    if "divided" in between and int(a) % int(b):
        raise BadInput(f"{shown} leaves a remainder; to round down, write // for 'divided by'")
    if operator == "-" and int(a) < int(b):
        raise BadInput(f"{shown} has a negative difference; put the larger number first")
    sentence = squeezed(f"{before.rstrip('= ')}{a}{operator}{b}{after}")
    return Problem(sentence, int(a), operator, int(b))


def _is_title(line: str) -> bool:
    """Words that ask nothing, and hold no expression in signs or in words."""
    asks = r"\d\D+\d|\d\s*[-+*/<>=]|\?|^(what|how)|\w (plus|minus|times|divided|multiplied) \w"
    return bool(re.search(r"[^\W\d]{3}", line)) and not re.search(asks, _plain(line))


def _may_be_numbered(line: str, lines: list[str]) -> bool:
    """Whether the 1 of `1 400+2` could be the line's number, and not part of 1,400."""
    if not (found := re.match(r"([0-9]{1,3}) [1-9][0-9]{2}(?![0-9])", line)):
        return False
    neighbours = f"{int(found[1]) - 1} ", f"{int(found[1]) + 1} "
    counted = any(other.startswith(neighbours) for other in lines)
    return counted or len(re.findall("[0-9] [0-9]", line)) == 1


def read_problems(path: PathLike) -> dict[int, Problem]:
    """By line number, less comments, a title, and the empty cells that a spreadsheet adds."""
    problems: dict[int, Problem] = {}
    titles: list[str] = []
    lines = {number: line.strip('",;\t ') for number, line in read_lines(path)}
    plain = list(map(_plain, lines.values()))
    for number, line in lines.items():
        where = f"{path}, line {number}"
        if not line or line[0] == "#":
            continue
        if not problems and len(titles) < TITLE_LINES and _is_title(line):
            titles.append(f"{where}: took {excerpt(line)} for a title")
            continue
        if _may_be_numbered(_plain(line), plain):
            raise BadInput(
                f"{where}: {excerpt(line)} may start with a line number; delete that number, or "
                "the space after it"
            )
        try:
            problems[number] = read_problem(line)
        except BadInput as error:
            raise BadInput(f"{where}: {error}") from None
    if not problems:
        raise BadInput(f"{path} holds no problems")
    for title in titles:
        warnings.warn(title, DFSTWarning, stacklevel=3)
    return problems
