"""The task of copying a Turing machine."""

from dfst_lib.files import PathLike
from dfst_lib.grid.inputs import read_inputs
from dfst_lib.grid.table import encode
from dfst_lib.machines.machine import Machine
from dfst_lib.machines.reading import AgentSource, read_machine
from dfst_lib.tasks.user import TableTask


class MachineTask(TableTask):
    """Do whatever this machine does. Its training set has walks as well; see `learn.walks`."""

    shows_walks = True

    def __init__(self, machine: Machine, inputs: list[str]) -> None:
        """`inputs` are as the grid holds them."""
        super().__init__(machine.table("".join(inputs)), inputs)


def agent_task(agent: AgentSource, inputs: PathLike) -> TableTask:
    """The task of copying a table or a Turing machine, with the inputs in a file."""
    if not isinstance(machine := read_machine(agent), Machine):
        return TableTask.read(machine, inputs)
    symbols = "".join(sorted(machine.symbols))

    def parse(text: str) -> str:
        if not machine.has_wildcards:  # then a symbol that it does not know is a slip
            encode(machine.tape(text)[0], symbols)
        return machine.grid_input(text)

    return MachineTask(machine, read_inputs(inputs, symbols, parse))
