"""What the paper claims on mazes, beside our records."""

from dfst_book.claims import Claim, Finding
from dfst_book.maze.report import PAPER, label, runs, share


def claims() -> list[Claim]:
    ours = "; ".join(
        f"{label(job)}: {share(run.test, 'exact'):.0%} exact, {share(run.test):.0%} valid"
        for job, run in runs().items()
    )
    claim = "With equivariance off, SE-RRM solves more of Maze-Hard's 30×30 mazes than TRM"
    paper = f"{PAPER['SE-RRM']}% exact against {PAPER['TRM']}%"
    return [
        Claim(
            claim, paper, f"Trained and tested on small generated mazes. {ours}", Finding.UNTESTABLE
        )
    ]
