"""Arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

Model = Annotated[
    str, Argument(metavar="MODEL", help="A run folder, or a shipped name such as add10.")
]
TaskOption = Annotated[str | None, Option("--task", help="The task, if not the model's own.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Device = Annotated[str | None, Option(help="cpu (the default) or cuda.")]
