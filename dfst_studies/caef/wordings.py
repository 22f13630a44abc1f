"""Sentences around an expression, written by a language model for this study."""

from random import Random

from dfst_studies.caef.tokens import PROSE

MAX_PROSE = 100  # characters around the expression, spaces apart

TRAINING = (
    "{}=",
    "{}=?",
    "What is {}?",
    "Compute {}.",
    "Please work out {} for me.",
    "Is {} true?",
    "Evaluate: {}",
    "{}, please",
    "Tell me the value of ({}).",
    "I need to know what {} comes to.",
    'Can you check "{}"?',
    "Here is a follow-up question: {}",
)
#: Never trained on, and never used to choose anything.
UNSEEN = (
    "How much is {}?",
    "My homework says {}; help!",
    "Quick, {}!",
    "{} is the one I could not do.",
    "Would you mind calculating {} before lunch?",
    "The well-known puzzle '{}' has which answer?",
    "Solve this - and be exact: {}",
    "Give the result of {} (no working needed).",
    "Do not add or subtract anything else, just find {}.",
    "Was ergibt {}?",
    "Combien font {} ?",
    "A shopkeeper jotted down {} on a napkin and asked her nephew to finish it.",
)


def squeezed(sentence: str) -> str:
    """As the router reads it: in lower case, and without spaces."""
    return "".join(sentence.lower().split())


def training_sentence(rng: Random, expression: str) -> str:
    """The bare expression, a training wording, or random characters on either side."""
    kind = rng.random()
    if kind < 0.6:
        return expression if kind < 0.25 else squeezed(rng.choice(TRAINING).format(expression))
    noise = "".join(rng.choices(PROSE, k=rng.randint(1, rng.choice((10, 30, MAX_PROSE)))))
    cut = rng.randint(0, len(noise))
    return noise[:cut].rstrip("-=") + expression + noise[cut:]
