"""The paper's claims beside our records. Our model is far smaller, and has column positions."""

from dfst_book.caef import records
from dfst_book.caef.records import Scored, cell, counts, rival, share
from dfst_book.caef.tables import NOT_RUN
from dfst_book.claims import Claim, Finding
from dfst_studies.caef.study import LOOPS, PROBLEMS
from dfst_studies.proportion import wilson


def _reaches(claim: str, paper: float, scored: list[Scored | None], part: str) -> Claim:
    """Reproduced where the paper's figure is not above our 95% interval. A sample cannot say."""
    whole = [c for c in scored if c and c["problems"] >= PROBLEMS]
    checks = [100 * wilson(*counts(c, part))[1] >= paper for c in whole]
    finding = Finding.of(*checks) if len(checks) == len(scored) else Finding.NOT_RUN
    ours = "; ".join("{} of {}".format(*counts(c, part)) if c else NOT_RUN for c in scored)
    return Claim(claim, f"{paper}%", ours, finding)


def _worse(claim: str, paper: str, names: list[str], than: str, part: str) -> Claim:
    """Reproduced where a rival's interval lies below that of CAEF with the same positions."""
    digits = records.rival_digits()
    own, others = rival(than, digits), [c for name in names if (c := rival(name, digits))]
    if own is None or len(others) < len(names):
        return Claim(claim, paper, NOT_RUN, Finding.NOT_RUN)
    ours = ", ".join(f"{name} {share(c, part):g}%" for name, c in zip(names, others, strict=True))
    ours += f", against CAEF's {share(own, part):g}%"
    checks = (wilson(*counts(c, part))[1] < wilson(*counts(own, part))[0] for c in others)
    return Claim(claim, paper, f"{ours} at {digits} digits", Finding.of(*checks))


def _repeats() -> Claim:
    claim, paper = "Repeated digits cause errors", "yes"
    if not (repeated := records.cells("repeated")):
        return Claim(claim, paper, NOT_RUN, Finding.NOT_RUN)
    ours = "{:,} of {:,} right; ours trains on them, and never has to count".format(
        *counts(repeated)
    )
    return Claim(claim, paper, ours, Finding.UNTESTABLE)


def _prompting() -> Claim:
    right, total = counts(records.outcome("prompted"))
    ours = f"{right} of {total}, with 135M parameters"
    return Claim("Prompting alone fails", "near 0%", ours, Finding.of(right < 0.1 * total))


def claims() -> list[Claim]:
    sums, loops = [cell("+", 100)], [cell(sign, 10, "mixed") for sign in LOOPS]
    baselines = ["direct", "scratchpad"]
    merging = _worse("Merging harms the input aligner", "sharply", ["merged"], "columns", "in")
    return [
        _reaches("The executor adds 100 digits", records.PAPER_ADD_EXECUTOR[100], sums, "executor"),
        _reaches("The pipeline adds 100 digits", records.PAPER_ADD_100, sums, "pipeline"),
        _reaches("It multiplies and divides 1–10 digits", records.PAPER_LOOPS, loops, "pipeline"),
        _worse("One query does worse", "weak from 10 digits", baselines, "rotary", "pipeline"),
        merging._replace(ours=f"{merging.ours}; our positions do the reversing"),
        _repeats(),
        _prompting(),
    ]
