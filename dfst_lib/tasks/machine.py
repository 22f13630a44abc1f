"""Read the task of copying a table or a Turing machine from a user's two files."""

from dfst_lib.files import PathLike
from dfst_lib.grid.inputs import read_inputs
from dfst_lib.machines.machine import Machine
from dfst_lib.machines.reading import AgentSource, lay_out, read_machine
from dfst_lib.tasks.user import TableTask


def agent_task(source: AgentSource, inputs: PathLike) -> TableTask:
    """The task of acting as `source` does, with the inputs in a file."""
    agent = read_machine(source)

    def parse(text: str) -> str:
        if isinstance(agent, Machine):
            agent.check_input(text, may_reject=False)  # in training, an unknown symbol is a slip
        return lay_out(agent, text)

    return TableTask(agent, [*read_inputs(inputs, "".join(agent.symbols), parse).values()])
