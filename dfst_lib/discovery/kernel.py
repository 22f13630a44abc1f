"""Simulated annealing over drafts, in numba. `reference.cost` is the plain form of `_cost`.

Three things make it fast. A change reruns only the examples that fired a changed rule. It is first
tried on the example that it was made for, and dropped if that gets worse. And it is dropped as soon
as the examples so far have cost clearly more than the temperature allows.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy import uint64

from dfst_lib.discovery.draft import JUMP, NEXT, STEP, WRITE, Room, Rules
from dfst_lib.discovery.examples import Packed
from dfst_lib.discovery.reference import NOT_HALTED, WRONG

MOST_CHANGES = 3  # rules changed in one try
ANOTHER_CHANGE = 0.55  # the chance of going on to change one more
SPLIT = 0.2  # the chance that a change sends its rule to a new copy of the next state
TRIES_PER_EXAMPLE = 8
HOPE = 0.5  # how much the examples that are still to run may be expected to win back
ROUND = 15_000  # steps of work for each example, between two changes of the weights
FORGET = 0.2  # how fast the weights return to 1, against how fast they grow
RUN_OVERHEAD = 30  # the work of starting and scoring a run, counted in steps

# An unsigned index saves the test for a negative one, which matters in the innermost loops.
_compiled = njit(cache=True, nogil=True, _nrt=False, error_model="numpy")
_inlined = njit(_nrt=False, error_model="numpy", forceinline=True)


class Aim(NamedTuple):
    """What annealing lowers: the examples' weighted costs, and a cost for each rule in use."""

    rule_cost: float
    temperature: float
    insistence: float  #: what is added to the weight of each wrong example, now and then


class Bench(NamedTuple):
    """The examples that a draft is being fitted to, how it does on them, and space to work in."""

    chosen: np.ndarray  #: [example], indices into the packed examples
    weights: np.ndarray  #: [example]
    costs: np.ndarray  #: [now or on trial, example]
    fired: np.ndarray  #: [now or on trial, example, word], a set of rules as bits
    sets: np.ndarray  #: [in use or changed, word]
    lists: np.ndarray  #: [in use or fired by one example, rule]
    rerun: np.ndarray  #: [example]
    undo: np.ndarray  #: [change, field], with the rule's index as a last field
    cells: np.ndarray  #: [grid or output, cell]
    random: np.ndarray  #: the state of the random numbers


def new_bench(rules: Rules, room: Room, examples: Packed, chosen: np.ndarray, seed: int) -> Bench:
    """A bench for the `chosen` examples, with nothing on it yet."""
    count, words = len(chosen), len(rules) // 64 + 1
    widest = int(examples.widths.max()) * (1 + 2 * room.margin) + 4
    return Bench(
        chosen,
        np.ones(count),
        np.zeros((2, count)),
        np.zeros((2, count, words), np.uint64),
        np.zeros((2, words), np.uint64),
        np.zeros((2, len(rules)), np.int64),
        np.zeros(count, np.int64),
        np.zeros((MOST_CHANGES, 5), np.int32),
        np.zeros((2, widest * room.rows + 1), np.uint8),
        np.array([seed], np.uint64),
    )


@_inlined
def _below(random: np.ndarray, count: int) -> int:
    """A random whole number from 0 to `count - 1`, by Knuth's linear congruential generator."""
    random[0] = random[0] * uint64(6364136223846793005) + uint64(1442695040888963407)
    return int(np.int64((random[0] >> uint64(32)) * uint64(count) >> uint64(32)))


@_inlined
def _uniform(random: np.ndarray) -> float:
    return (_below(random, 2**30) + 0.5) / 2**30


@_inlined
def _members(bits: np.ndarray, into: np.ndarray) -> int:
    """List a set of rules, and return how many it has."""
    count = 0
    for index, word in enumerate(bits):
        while word:
            into[count] = 64 * index + np.int64(trailing_zeros(word))
            count, word = count + 1, word & (word - uint64(1))
    return count


@_inlined
def _cost(
    rules: Rules, room: Room, examples: Packed, index: int, cells: np.ndarray, fired: np.ndarray
) -> tuple[float, int]:
    """Run one example, and note the rules that fire. Return its cost, and the work done."""
    grid, output, width, rows = cells[0], cells[1], examples.widths[index], room.rows
    head = (2 + room.margin * width) * rows
    size, source = 2 * head + width * rows, examples.input_starts[index]
    for cell in range(size):
        grid[uint64(cell)] = 0
    for row in range(examples.rows):
        for column in range(width):
            grid[uint64(head + column * rows + row)] = examples.inputs[uint64(source + column)]
        source += width
    for word in range(len(fired)):
        fired[word] = 0

    state, steps, jump, extra = 0, 0, 1, room.quadratic * (width + 2) ** 2
    limit, sideways = 10 + room.linear * width + extra, 6 + 3 * width + extra
    while jump and steps < limit and sideways >= 0 and uint64(head) < uint64(size):
        key = uint64(state * room.symbols + grid[uint64(head)])
        fired[key >> uint64(6)] |= uint64(1) << (key & uint64(63))
        grid[uint64(head)], jump, state = rules[key, WRITE], rules[key, JUMP], rules[key, NEXT]
        head, steps, sideways = head + jump, steps + 1, sideways - (rules[key, STEP] & 1)

    length = 0
    for row in range(rows):
        cell = row
        while cell < size:
            output[uint64(length)] = symbol = grid[uint64(cell)]
            length, cell = length + (symbol != 0), cell + rows
    first, last = examples.output_starts[index], examples.output_starts[index + 1]
    left = right = 0
    for place in range(min(length, last - first)):
        left += output[uint64(place)] == examples.outputs[uint64(first + place)]
        right += output[uint64(length - 1 - place)] == examples.outputs[uint64(last - 1 - place)]
    longer, cost = max(length, last - first), NOT_HALTED if jump else 0.0
    if left < longer:
        cost += WRONG + (1 - WRONG) * (1 - max(left, right) / longer)
    return cost, steps + size + RUN_OVERHEAD


@_inlined
def put_rule(rules: Rules, room: Room, key: int, write: int, step: int, after: int) -> None:
    """Set a rule, and the jump that follows from it."""
    rules[key, WRITE], rules[key, STEP], rules[key, NEXT] = write, step, after
    rules[key, JUMP] = step * room.rows + after % room.rows - key // room.symbols % room.rows


@_compiled
def _split(rules: Rules, room: Room, key: int, in_use: np.ndarray, random: np.ndarray) -> int:
    """Send a rule to a copy of its next state, and return that; or -1, if none was free."""
    old, states = rules[key, NEXT], len(rules) // room.symbols
    new = _below(random, states // room.rows) * room.rows + old % room.rows
    for own in range(new * room.symbols, (new + 1) * room.symbols):
        if in_use[own >> 6] >> uint64(own & 63) & uint64(1):
            return -1
    for read in range(room.symbols):
        model = rules[old * room.symbols + read]
        after = new if model[NEXT] == old else model[NEXT]
        put_rule(rules, room, new * room.symbols + read, model[WRITE], model[STEP], after)
    rules[key, NEXT] = new
    return new


@_compiled
def _change(rules: Rules, room: Room, key: int, other: int, random: np.ndarray) -> None:
    """Change one rule at random, perhaps by copying from `other`, which is a rule in use."""
    write, step, after = rules[key, WRITE], rules[key, STEP], rules[key, NEXT]
    symbols, states, kind = room.symbols, len(rules) // room.symbols, _below(random, 10)
    read = key % symbols
    some_state = _below(random, states) if _below(random, 2) else other // symbols
    if kind < 2:
        write = _below(random, symbols)
    elif kind < 3:
        step = _below(random, 3) - 1
    elif kind < 5:
        after = some_state
    elif kind < 6:
        step, after = _below(random, 3) - 1, some_state
    elif kind < 7:
        write = _below(random, symbols) if _below(random, 2) else read
        step, after = _below(random, 3) - 1, rules[other, NEXT]
    elif kind < 8:
        write, step, after = rules[other, WRITE], rules[other, STEP], rules[other, NEXT]
    else:  # go on as a rule of the same state does, or one for the same symbol
        like = key - read + _below(random, symbols) if kind < 9 else some_state * symbols + read
        step, after = rules[like, STEP], rules[like, NEXT]
        write = _below(random, symbols) if _below(random, 2) else write
    put_rule(rules, room, key, write, step, after)


@_inlined
def _propose(rules: Rules, room: Room, bench: Bench, used: int, suspects: int) -> int:
    """Change some rules that one example fired. Note how to undo that, and return how many."""
    random, count, copy = bench.random, 0, -1
    while count == 0 or (count < MOST_CHANGES and _uniform(random) < ANOTHER_CHANGE):
        key = bench.lists[1, _below(random, suspects)]
        if copy >= 0:
            key = copy * room.symbols + _below(random, room.symbols)
        for field in range(4):
            bench.undo[count, field] = rules[key, field]
        bench.undo[count, 4], count, copy = key, count + 1, -1
        if _uniform(random) < SPLIT:
            copy = _split(rules, room, key, bench.sets[0], random)
        if copy < 0:
            _change(rules, room, key, bench.lists[0, _below(random, used)], random)
    return count


@_inlined
def _note_changes(rules: Rules, bench: Bench, changes: int) -> bool:
    """Make the set of rules that now differ, and say whether there are any."""
    changed, found = bench.sets[1], False
    for word in range(len(changed)):
        changed[word] = 0
    for old in bench.undo[:changes]:
        key = old[4]
        for field in range(3):
            if old[field] != rules[key, field]:
                changed[key >> 6] |= uint64(1) << uint64(key & 63)
                found = True
    return found


@_inlined
def _swap_in(bench: Bench, reruns: int) -> int:
    """Exchange what is known of the rerun examples with their trial. Count the rules in use."""
    costs, fired = bench.costs, bench.fired
    for each in bench.rerun[:reruns]:
        costs[0, each], costs[1, each] = costs[1, each], costs[0, each]
        for word in range(fired.shape[2]):
            fired[0, each, word], fired[1, each, word] = fired[1, each, word], fired[0, each, word]
    for word in range(fired.shape[2]):
        union = uint64(0)
        for each in range(fired.shape[1]):
            union |= fired[0, each, word]
        bench.sets[0, word] = union
    return _members(bench.sets[0], bench.lists[0])


@_inlined
def _reweigh(bench: Bench, insistence: float) -> None:
    """Weigh the wrong examples more, until fitting them is worth breaking others."""
    weights, total = bench.weights, 0.0
    for each in range(len(weights)):
        weights[each] += insistence * ((bench.costs[0, each] > 0) + FORGET * (1 - weights[each]))
        total += weights[each]
    for each in range(len(weights)):
        weights[each] *= len(weights) / total


@_compiled
def score(rules: Rules, room: Room, examples: Packed, bench: Bench, most_wrong: int) -> int:
    """Put the draft's costs on the bench, until `most_wrong` examples have failed; count those."""
    wrong = 0
    for each, index in enumerate(bench.chosen):
        cost, _ = _cost(rules, room, examples, index, bench.cells, bench.fired[0, each])
        bench.costs[0, each], wrong = cost, wrong + (cost > 0)
        if wrong == most_wrong:
            break
    return wrong


@_compiled
def anneal(
    rules: Rules, room: Room, examples: Packed, bench: Bench, aim: Aim, goal: int, rounds: int
) -> tuple[int, int]:
    """Change `rules` until all examples are right with at most `goal` rules, or `rounds` are over.

    Return how many examples are wrong, and how many rules are in use.
    """
    count, costs, fired, random = len(bench.chosen), bench.costs, bench.fired, bench.random
    wrong, used = score(rules, room, examples, bench, count), _swap_in(bench, 0)
    target, suspects, tries_left, work = 0, 0, 0, ROUND * count
    while rounds and (wrong or used > goal):
        if work < 0:
            rounds, work = rounds - 1, ROUND * count
            _reweigh(bench, aim.insistence)
        if not tries_left:
            target, tries_left = _below(random, count), TRIES_PER_EXAMPLE
            while wrong and not costs[0, target]:
                target = _below(random, count)
            suspects = _members(fired[0, target], bench.lists[1])
        tries_left, work = tries_left - 1, work - RUN_OVERHEAD
        changes = _propose(rules, room, bench, used, suspects)
        allowed = -aim.temperature * np.log(_uniform(random))  # Metropolis, drawn in advance
        keep, rise, reruns, broken, each = _note_changes(rules, bench, changes), 0.0, 0, 0, target
        while keep:
            affected = uint64(0)
            for word in range(fired.shape[2]):
                affected |= fired[0, uint64(each), word] & bench.sets[1, word]
            if affected:
                index, before = bench.chosen[each], costs[0, each]
                cost, steps = _cost(rules, room, examples, index, bench.cells, fired[1, each])
                costs[1, each], bench.rerun[reruns] = cost, each
                reruns, work = reruns + 1, work - steps
                rise += bench.weights[each] * (cost - before)
                broken += int(cost > 0) - int(before > 0)
                keep = rise <= (0.0 if each == target else allowed + HOPE)
            each = each + 1 if each + 1 < count else 0
            if each == target:
                break
        if keep:
            now_used = _swap_in(bench, reruns)
            if rise + aim.rule_cost * (now_used - used) <= allowed:
                wrong, used, tries_left = wrong + broken, now_used, 0
                continue
            _swap_in(bench, reruns)
        for change in range(changes - 1, -1, -1):
            for field in range(4):
                rules[bench.undo[change, 4], field] = bench.undo[change, field]
    return wrong, used
