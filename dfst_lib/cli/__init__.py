"""The `dfst` command. Results go to standard output; progress and errors go to standard error."""

import os
import sys
import warnings

import typer

from dfst_lib.cli import comparing, discovery, exactness, learning, solving
from dfst_lib.cli.studies import WithStudies
from dfst_lib.errors import DFSTError, DFSTWarning, fault_in_users_code

app = typer.Typer(
    cls=WithStudies,
    help="Learn an algorithm from a grid agent's traces, then prove it right at every length.",
    epilog="Exit status: 0 done or proved; 1 wrong, refuted or failed; 2 bad input; 3 unknown.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (learning, discovery, comparing, solving, exactness):
    app.add_typer(group.app)


def _say(kind: str, message: object) -> None:
    print(f"{kind}: {' '.join(str(message).splitlines())}", file=sys.stderr)


def main(arguments: list[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):  # the blank, λ, is missing from some code pages
        getattr(stream, "reconfigure", dict)(errors="backslashreplace")
    arguments = sys.argv[1:] if arguments is None else arguments
    with warnings.catch_warnings(action="default", category=DFSTWarning):
        warnings.showwarning = lambda message, *_, **__: _say("warning", message)
        try:
            return app(arguments or ["--help"], prog_name="dfst", standalone_mode=False) or 0
        except DFSTError as error:
            _say("error", error)
            return error.exit_status
        except BrokenPipeError:  # as in `dfst solve --file sums.txt | head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except OSError as error:
            _say("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        except MemoryError:
            _say("error", "out of memory")
        except Exception as error:
            if hasattr(error, "format_message"):  # typer's usage errors share no public class
                _say("error", error.format_message())
            elif fault := fault_in_users_code(error):
                _say("error", fault)
            else:
                raise
            return 2
    return 1
