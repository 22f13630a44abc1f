"""Run agent tables and Turing machines. Only a run by a network loads torch."""

from math import inf

from dfst_lib.errors import BadInput, DFSTError, excerpt
from dfst_lib.grid.inputs import parse_input
from dfst_lib.grid.run import DEFAULT_MAX_STEPS, MissingRule, StepLimit, TableRun
from dfst_lib.grid.table import BLANK, AgentTable
from dfst_lib.machines.encoding import Encoding
from dfst_lib.machines.machine import Action, Machine, Outcome, Unfinished
from dfst_lib.machines.reading import AgentSource, read_machine
from dfst_lib.storage.saved_model import Model, load_model

MAX_UNIVERSAL_MOVES = 20_000_000_000  # of the universal agent, unless the user sets a step limit


def require_right(text: str, answer: str, right: str) -> None:
    """Report a model's answer to the input `text` as wrong, unless it is the right one."""
    if answer != right:
        raise DFSTError(
            f"wrong: on {excerpt(text)}, the model answers {excerpt(answer)}, "
            f"but the right answer is {excerpt(right)}"
        )


def run_machine(
    machine: AgentSource,
    text: str | None = None,
    max_steps: int | None = None,
    *,
    universal: bool = False,
    model: Model | None = None,
) -> Outcome:
    """Run a Turing machine or an agent table on one input.

    A network that runs it works alone, and its result is then checked against the machine's own.

    Args:
        machine: Anything that `read_machine` opens.
        text: The input, which may be empty. By default it is the one in the machine's file.
        max_steps: The most steps that the machine may take; by default 100 million.
        universal: Draw the machine on the grid, and let the universal network interpret it.
        model: With `universal`, another universal network. Without, a network that has learned
            this machine, to run in its place; the steps are then the network's.

    Returns:
        The final tape or grid, the steps, the last state, and whether the machine accepted.

    Raises:
        BadInput: If the machine or the input is malformed, or cannot be represented; or the input
            has a symbol that the machine can neither read nor reject.
        DFSTError: If the run passes the step limit, a table lacks a rule, a machine stops short of
            its final state, or a network is wrong.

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
    encoding = Encoding(_as_machine(agent), text) if universal else None
    right = _run_itself(agent, text, limit)
    if encoding is None:
        return right if model is None else _run_copy(agent, model, text, limit, right)
    at_work = load_model("universal" if model is None else model).start(encoding.drawing)
    found = encoding.finish(at_work, right.steps, inf if max_steps else MAX_UNIVERSAL_MOVES)
    found = found._replace(state=found.state or right.state)  # a table halts in the state ""
    require_right(text, found.report, right.report)
    require_right(text, *(f"step {end.steps}, state {end.state}" for end in (found, right)))
    return found


def run(table: AgentSource, text: str, max_steps: int | None = None) -> str:
    """The final grid of a table, as lines, or the final tape of a machine. See `run_machine`."""
    return run_machine(table, text, max_steps).output


def _run_itself(agent: AgentTable | Machine, text: str, max_steps: int) -> Outcome:
    if isinstance(agent, Machine):
        outcome = agent.run(text, max_steps)
        ends = [state for state in agent.states if not agent.rules.get(state)]
        if ends and outcome.state not in ends and not agent.accepting:
            raise MissingRule(
                f"on {excerpt(text)}, the machine stopped in the state {excerpt(outcome.state)}, "
                f"short of its final state {excerpt(ends[0])}: it has no rule for what it reads at "
                f"step {outcome.steps + 1:,}, with {excerpt(outcome.output)} written"
            )
        return outcome
    at_work = TableRun(agent, text)
    at_work.advance(max_steps)
    outcome = Outcome(str(at_work.grid), at_work.steps, agent.states[at_work.state])
    try:
        at_work.finish(max_steps)
    except StepLimit:
        raise Unfinished(text, outcome) from None
    return outcome


def _run_copy(
    agent: AgentTable | Machine, model: Model, text: str, max_steps: int, right: Outcome
) -> Outcome:
    """Run a learned copy, and return `right` with the copy's steps if the two agree."""
    machine = agent.knowing(text) if isinstance(agent, Machine) else None
    at_work = load_model(model).start(machine.grid_input(text) if machine else text)
    grid = at_work.finish(max_steps)
    output = machine.from_grid(str(grid)) if machine else str(grid)
    # A copy accepts by ending above the tape. It cannot tell rejecting from giving no verdict.
    accepts = machine is not None and bool(grid.head[0] < grid.origin[0])
    accepted = accepts if accepts or right.accepted is not None else None
    require_right(text, right._replace(output=output, accepted=accepted).report, right.report)
    return right._replace(steps=at_work.steps)


def _as_machine(agent: AgentTable | Machine) -> Machine:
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
        after = "" if rule.halts else rule.next_state  # no state of a table has that name
        rules[rule.state][rule.read] = Action(rule.write, rule.move, after)
    return Machine(rules, agent.start, BLANK)
