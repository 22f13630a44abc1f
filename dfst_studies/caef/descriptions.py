"""Each adapter's work in prose, for models that read English."""

_BLOCKS = (
    "A block is a machine's state, a slash, and a command. Numbers run lowest digit first, and ^ "
    "stands before the digit under a head. Carry out the command, and write the next block. "
)
_CALLS = " Write the first block of the machine that you call on a second line."
_ORDER = "Where the digits differ, set the flag to whether a's is {}. If a number ends, halt."
_MACHINES = {
    "add": "Add the two digits and the flag: put the last digit, and set the flag to the carry.",
    "reflect": "For each digit of a, put 9 minus the digit of b. Then drop the leading zeros.",
    "mask": "Copy a. Then drop its highest digit, and any leading zeros.",
    "greater": _ORDER.format("greater"),
    "less": _ORDER.format("less"),
    "equal": "At the first digit or length that differs, set the flag to False and halt.",
    "sub": "Reflect b against nines, add a, add 1, and mask the highest digit." + _CALLS,
    "mul": "While n is less than b, add a to o and 1 to n." + _CALLS,
    "div": "Until n is greater than a, add 1 to o and b to n." + _CALLS,
}


def description(adapter: str) -> str:
    if adapter == "router":
        return "Name the machine for the operator in this sentence, and copy the expression."
    if adapter.endswith("-aligner"):
        return (
            "Turn an expression into its machine's first block, or a halted block into the "
            "completed equation. A block's numbers run lowest digit first."
        )
    return _BLOCKS + _MACHINES[adapter]
