"""Run and convert agent tables and Turing machines. Only a run by a network loads torch."""

from math import inf
from typing import TYPE_CHECKING

from dfst_lib.api.solving import Solver, open_model
from dfst_lib.errors import BadInput, excerpt
from dfst_lib.files import PathLike, require_new
from dfst_lib.grid.inputs import parse_input
from dfst_lib.grid.run import DEFAULT_MAX_STEPS, MissingRule, Run, TableRun
from dfst_lib.grid.table import BLANK, AgentTable
from dfst_lib.grid.table_csv import write_table
from dfst_lib.machines.encoding import Encoding
from dfst_lib.machines.machine import Action, Machine, Outcome
from dfst_lib.machines.reading import AgentSource, read_machine

if TYPE_CHECKING:
    from dfst_lib.storage.saved_model import Model

MAX_UNIVERSAL_MOVES = 4_000_000_000  # of the universal agent, unless the user sets a step limit
HALTED = "\n"  # ends the name of the state that stands for a table's halt


def run_machine(
    machine: AgentSource,
    text: str | None = None,
    max_steps: int | None = None,
    *,
    universal: bool = False,
    model: "Model | None" = None,
) -> Outcome:
    """Run a Turing machine or an agent table on one input.

    Args:
        machine: Anything that `read_machine` opens.
        text: The input, which may be empty. By default it is the one in the machine's file.
        max_steps: The most steps that the machine may take; by default 100 million.
        universal: Draw the machine on the grid, and let the universal network interpret it.
        model: With `universal`, another universal network. Without, a network that has learned
            this machine, to run in its place; the steps are then its own, and it names no state.

    Returns:
        The final tape or grid, the steps, the last state, and whether the machine accepted.

    Raises:
        BadInput: If the machine or the input is malformed, or cannot be represented.
        DFSTError: If the run passes the step limit, or a table lacks a rule.

    >>> run_machine("1RB1LB_1LA0LC_1RZ1LD_1RD0RA").steps
    107
    """
    limit = DEFAULT_MAX_STEPS if max_steps is None else max_steps
    if not 1 <= limit < 2**63:
        raise BadInput(f"the step limit must be between 1 and 2^63, not {limit}")
    agent = read_machine(machine)
    if isinstance(agent, AgentTable):
        text = parse_input(text or BLANK, agent.symbols, rows=not universal)
    elif text is None:
        text = agent.example
    if universal:
        moves = MAX_UNIVERSAL_MOVES if max_steps is None else inf
        encoding = Encoding(as_machine(agent), text)
        at_work = _network_run(model or "universal", encoding.drawing)
        outcome = encoding.finish(at_work, limit, moves)
        return outcome if isinstance(agent, Machine) else _table_outcome(outcome, text)
    if isinstance(agent, Machine):
        return agent.run(text, limit) if model is None else _run_copy(agent, model, text, limit)
    at_work = TableRun(agent, text) if model is None else _network_run(model, text)
    grid = str(at_work.finish(limit))
    state = at_work.table.states[at_work.state] if isinstance(at_work, TableRun) else ""
    return Outcome(grid, at_work.steps, state)


def run(table: AgentSource, text: str, max_steps: int | None = None) -> str:
    """The final grid of a table, as lines, or the final tape of a machine. See `run_machine`."""
    return run_machine(table, text, max_steps).output


def _network_run(model: "Model", text: str) -> Run:
    saved = open_model(model)
    return Solver(saved, saved.task).start(text)


def _run_copy(machine: Machine, model: "Model", text: str, max_steps: int) -> Outcome:
    """The machine only says how to lay out the input. A copy accepts by ending above the tape."""
    run = _network_run(model, machine.grid_input(text))
    grid = run.finish(max_steps)
    above = bool(grid.head[0] < grid.origin[0])
    decided = machine.accepting is not None and (above or not machine.neutral)
    return Outcome(machine.from_grid(str(grid)), run.steps, "", above if decided else None)


def as_machine(agent: AgentTable | Machine) -> Machine:
    """A table that keeps to its row, as a Turing machine."""
    if isinstance(agent, Machine):
        return agent
    rules: dict[str, dict[str, Action | None]] = {state: {} for state in agent.states}
    for rule in agent.rows:
        if rule.move in "UD":
            raise BadInput(
                f"the universal agent runs machines with one tape, but on {rule.read!r} the state "
                f"{excerpt(rule.state)} leaves its row"
            )
        after = rule.next_state + HALTED * rule.halts
        rules[rule.state][rule.read] = Action(rule.write, rule.move, after)
    return Machine(rules, agent.start, BLANK)


def _table_outcome(outcome: Outcome, text: str) -> Outcome:
    """Where `as_machine` halts for want of a rule, the table itself fails."""
    if not outcome.state.endswith(HALTED):
        raise MissingRule(
            f"on {excerpt(text)}, at step {outcome.steps + 1:,}: "
            f"state {excerpt(outcome.state)} has no rule for what it reads"
        )
    return outcome._replace(state=outcome.state.removesuffix(HALTED))


def convert(machine: AgentSource, out: PathLike | None = None, symbols: str = "") -> AgentTable:
    """The agent table that leaves the same tape as a Turing machine.

    Args:
        machine: Anything that `read_machine` opens.
        out: A new CSV file to write it to.
        symbols: Those that inputs may hold, beyond the ones in the machine's file. They matter to a
            machine with wildcards, as a table has none.

    Raises:
        BadInput: If the machine is malformed or cannot be represented, or `out` exists.
    """
    require_new(out)
    if isinstance(agent := read_machine(machine), Machine):
        agent = agent.table(agent.on_grid(agent.tape(agent.example + symbols)[0]))
    if out is not None:
        write_table(agent, out)
    return agent
