"""The commands that belong to `dfst_studies`. Each is loaded only when it is run."""

from importlib import import_module
from typing import Any

from typer.core import TyperCommand, TyperGroup
from typer.main import get_group

#: The module whose `app` has each command, and the line that `dfst --help` shows for it.
COMMANDS = {
    "bench": ("harness.command", "Time the fused kernel, the torch loop and the scan."),
    "reproduce": ("harness.command", "Run a study's jobs, or check their records."),
    "collect": ("harness.command", "Make a table of executed notebooks or run folders."),
    "download": ("harness.command", "Fetch the public Sudoku, maze and ARC sets."),
    "sudoku": ("serrm.sudoku.command", "Solve Sudoku with a trained network."),
    "caef": ("caef.command", "Do arithmetic with a language model as a Turing machine."),
}


class WithStudies(TyperGroup):
    """Lists a placeholder for each of `COMMANDS`, and swaps in the real one to run it."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for name, (_, summary) in COMMANDS.items():
            self.add_command(TyperCommand(name, help=summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in COMMANDS:
            module, summary = COMMANDS[args[0]]
            group = get_group(import_module(f"dfst_studies.{module}").app)
            group.help = summary
            self.commands[args[0]] = group.commands.get(args[0], group)
        return super().resolve_command(ctx, args)
