"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

TASK_HELP = (
    "addR, multR or subR for a base R from 2 to 16, sort10, search2, maze, universal, "
    "or path/to/file.py:Name."
)

TaskName = Annotated[str | None, Argument(metavar="[TASK]", help=TASK_HELP, show_default=False)]
Model = Annotated[
    str, Argument(metavar="MODEL", help="A run folder, or a shipped name such as add10.")
]
TaskOption = Annotated[str | None, Option("--task", help="The task, if not the model's own.")]
Agent = Annotated[
    str | None, Option(metavar="MACHINE", help="A table or a Turing machine, in place of a task.")
]
Inputs = Annotated[Path | None, Option(help="Inputs for --agent, one a line.")]
Samples = Annotated[int | None, Option(help="How many traces.")]
MaxDigits = Annotated[int | None, Option(help="The length of the longest operand or part.")]
EvalDigits = Annotated[int | None, Option(help="The longest length to test.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Device = Annotated[str | None, Option(help="cpu (the default) or cuda.")]
