"""The vocabulary of one token a character, and the filter that takes arithmetic out of English."""

import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

END = "\n"
SYMBOLS = END + "".join(map(chr, range(32, 127)))
ARITHMETIC = "0123456789+-=" + END

_PLAIN = str.maketrans("‐‑‒–—−‘’“”\t", "------''\"\" ")
_SMALL = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_SMALL += ["eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"]
_SMALL += ["eighteen", "nineteen"]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_UNITS = {10**12: "trillion", 10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth"}
_ORDINALS |= {"eight": "eighth", "nine": "ninth", "twelve": "twelfth"}
_NUMBER = re.compile(r"(\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.(\d+)|(st|nd|rd|th)\b)?")


def encode(text: str) -> NDArray[np.int64]:
    """The tokens of a text that has only `SYMBOLS`."""
    return np.maximum(np.frombuffer(text.encode("ascii"), np.uint8).astype(np.int64) - 31, 0)


def unfiltered(text: str) -> str:
    """The text in `SYMBOLS`: accents go, and any other foreign character becomes a space."""
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).translate(_PLAIN))
    return re.sub(r" ?\n\s*", "\n", re.sub(r"[^!-~\n]+", " ", text)).strip()


def spelled(number: int) -> str:
    """
    >>> spelled(1024)
    'one thousand twenty four'
    """
    if number < 20:
        return _SMALL[number]
    if number < 100:
        head, rest = _TENS[number // 10 - 2], number % 10
    else:
        unit = next(unit for unit in _UNITS if unit <= number)
        head, rest = f"{spelled(number // unit)} {_UNITS[unit]}", number % unit
    return f"{head} {spelled(rest)}" if rest else head


def _in_words(match: re.Match[str]) -> str:
    whole, decimals, ordinal = match[1].replace(",", ""), match[2], match[3]
    singly = len(whole) > 15 or whole.startswith("0")
    words = [_SMALL[int(digit)] for digit in whole] if singly else spelled(int(whole)).split()
    if decimals:
        words += ["point", *(_SMALL[int(digit)] for digit in decimals)]
    if ordinal:
        words[-1] = _ORDINALS.get(words[-1], re.sub("y$", "ie", words[-1]) + "th")
    return f" {' '.join(words)} "


def filtered(text: str) -> str:
    """Numbers in words, and then only small letters, spaces and `.,'?!`. "zero" survives.

    >>> filtered("On the 4th, 10-0=$1,000.5!")
    'on the fourth, ten zero one thousand point five!'
    """
    text = re.sub(r"[^a-z.,'?!]+", " ", _NUMBER.sub(_in_words, unfiltered(text).lower()))
    return re.sub(r" ([.,?!])", r"\1", text).strip()
