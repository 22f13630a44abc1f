# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Discovering an algorithm from examples
#
# **Question.** Can a computer find an algorithm by itself, from nothing but inputs and their outputs?
#
# **Answer.** Yes, if the algorithm is short: a random search over tables of rules finds ways to add, subtract and reverse, mostly in seconds.
# For the arithmetic, we can then prove that what it found is right for numbers of every length.
#
# So far, someone had to write the [expert](../book/glossary.md#expert) that a network learns from. The paper names that as an open problem.
# Here we build a search that needs no expert, let it find an adder, prove the adder, and train a network on it.
#
# *You need [grid agents](00_grid_agents.ipynb). It runs in about half a minute.*

# %% tags=["parameters"]
seed = 0

# %%
from collections import defaultdict
from itertools import count
from tempfile import TemporaryDirectory

import numpy as np

from dfst_book import discovery
from dfst_book.page import Text, keep_results, source
from dfst_book.parameters import read_parameters
from dfst_lib import AgentTable, Player, Specification, discover, draw, get_task, prove, solve
from dfst_lib.discovery import reference
from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.grid.table import OFFSETS

seed = read_parameters(globals(), "seed").get("seed", 0)
scratch = TemporaryDirectory()

# %% [markdown]
# ## A search in plain Python
#
# An *example* is an input and an output. We lay the input on the grid, and run a [table](../book/glossary.md#table) until it halts.
# What is left on the grid, read row by row with the blanks skipped, should be the output. Nothing says how to get there.
#
# Nearly every table is wrong on nearly every example, so we need a measure of *how* wrong. Let $m$ be the share of symbols
# that match, when the two outputs are lined up at the left or at the right, whichever is better. A wrong output then costs
#
# $$0.2 + 0.8\,(1 - m),$$
#
# and a run that does not halt in time costs a little more.

# %%
source(reference.cost, reference.try_example)

# %% [markdown]
# The search is *simulated annealing*, at a fixed temperature $T$. It changes a rule or two, chosen among those that
# fired on a wrong example, as no other change can mend it. If the total cost rises by $\Delta$, the change is kept with the chance
#
# $$\min(1,\ e^{-\Delta / T}).$$
#
# So it goes downhill when it can, drifts on level ground, and now and then climbs out of a dip.

# %%
source(reference.anneal)

# %% [markdown]
# We give it fourteen examples of the *Gray code*, in which each bit says whether the input's bit differs from the one before it.

# %%
gray = get_task("gray")
examples = {text: gray.answer(text) for text in (f"{n:b}"[1:] for n in range(2, 16))}
print(*(f"{text}→{output}" for text, output in examples.items()))

for start in count(seed):  # it may get stuck in a deep dip, and then starts afresh
    table, costs = reference.anneal(examples, states=2, tries=2000, seed=start)
    if costs[-1] == 0:
        break
for rule in table.rows:
    print(*rule)
cost, _ = reference.try_example(table, "1100101110", gray.answer("1100101110"), steps=50)
print("its cost on a longer input:", cost)
discovery.plot_costs(costs)

# %% [markdown]
# Each printed rule is a state, the symbol read, the symbol written, the move and the next state; `λ` is the blank. The table
# saw at most three bits, but its state remembers the last bit read, so it works on any number of them.
#
# ## From that loop to an adder
#
# The library's search is this loop, compiled, with six additions. None of them is about any one task.
#
# 1. **Short examples first.** It starts with inputs of the four smallest widths. Once all are right, it runs the longer ones that
#    were *held back*, and adds three that fail. It is done when none fails.
# 2. **Longer moves.** In the search, one rule may go to any row, in the same column or the next. Afterwards we spell
#    such a rule out as ordinary steps.
# 3. **Splitting a state.** One kind of change sends a rule to a fresh copy of its next state. That alters no run, but the copy
#    can then learn something of its own, such as a carry.
# 4. **Weights.** An example that stays wrong slowly counts for more, until it is worth breaking others to mend it.
# 5. **A cost for each rule in use,** so that a method is cheaper than learning the examples by heart. When all are right, this cost
#    is raised to shrink the table. Then states whose rules do not clash are merged.
# 6. **Fresh starts.** An attempt that stalls is dropped. The first few must be brisk, as such tables are the easiest to prove. Later ones take
#    turns at having more steps, and some of those get more room too: a spare symbol, a blank row or wide margins.
#
# The task `coladd2` is binary addition with one number written under the other; `/` divides the rows. The search is given
# only its inputs and answers.

# %%
found = discover("coladd2", f"{scratch.name}/adder", seed=seed, train=True)
print(found.verdict, "| 0110/1011 gives", solve("0110/1011", model=found))
Text(
    f"The search took {found.search.seconds:.1f} seconds. It fitted {len(found.fitted):,} examples, and its table is right on "
    f"{len(found.held_back):,} more. The table has {len(found.table.states)} states and {len(found.table.rules)} rules."
)

# %% [markdown]
# Each seed finds another adder. Below is the smallest of those that we recorded, and then the paper's hand-written one, on the
# same sum. The paper's adder has a harder layout, as its two numbers share a row.

# %%
adder = discovery.smallest("coladd2")
Player("0111/1101", {"discovered": adder})

# %%
Player("111+1101", {"the paper's expert": get_task("add2").table})

# %% [markdown]
# It is not the method taught in school. It goes from *left to right*. For each 1 in the upper row, it adds 1 to the lower row, and
# carries backwards as far as it must.

# %%
draw(adder)

# %% [markdown]
# In base ten, a table of all the sums of two digits would need a hundred rules. The smallest decimal adder does without one. It counts the upper
# digit down and the lower one up, as a child does on its fingers, but in twos.

# %%
decimal = discovery.smallest("coladd10")
Player("85/47", {f"discovered, with {len(decimal.rules)} rules": decimal})

# %% [markdown]
# ## A proof with no expert
#
# Tests cannot cover every length, and there is no [expert](../book/glossary.md#expert) to compare the table with. What we do have is a
# [specification](../book/glossary.md#specification): a few lines that read the columns once, and say what the answer is, but not how an agent should find it.


# %%
def add_column(carry, column):
    carry, digit = divmod(carry + column.count("1"), 2)
    return carry, str(digit)


addition = Specification("01", start=0, step=add_column, end=lambda carry: "1" * carry, rows=2)

# %% [markdown]
# The task `coladd2` has this specification. The proof that a table computes it has two halves.
#
# ### The table halts on every input
#
# Stand at the boundary between two columns, and note the head's state and row each time that it goes by. That list is the boundary's
# *crossing sequence*. It is all that one side of the grid ever learns of the other.


# %%
def crossing_sequences(table, text):
    """For each boundary that the head crosses, its (state, row) at each crossing."""
    crossed, y, x = defaultdict(tuple), 0, 0
    for rule in rules_fired(table, cells_of(text)):
        dy, dx = OFFSETS[rule.move]
        if dx:
            crossed[min(x, x + dx)] += ((rule.next_state, y),)
        y, x = y + dy, x + dx
    return crossed


def distinct_sequences(table, size):
    rng, task = np.random.default_rng(0), get_task("coladd2")
    runs = (crossing_sequences(table, task.sample(rng, size)) for _ in range(50))
    return {sequence for run in runs for sequence in run.values()}


counts = {size: len(distinct_sequences(adder, size)) for size in (10, 100, 1000)}
Text("Distinct sequences: " + "; ".join(f"{n} at {size:,} digits" for size, n in counts.items()))

# %% [markdown]
# Their number soon stops growing. Given the sequence on each side, a column can be run alone, which shows whether the three agree, and
# what the column holds at the end. Call one that agrees a *tile*. The table is deterministic, so
#
# $$
# \begin{aligned}
# &\text{tiles that match at every boundary,}\\
# &\text{with no crossings at the two ends,}\\
# &\text{are the run, and the run halts.}
# \end{aligned}
# $$
#
# Now the sequences are the states of a finite automaton, which reads columns and has the tiles as its steps. Whether it accepts every input
# can be decided. If it misses one, the prover runs the table on it: the table then fails, or shows a sequence that was missing.
#
# ### What it leaves is the answer
#
# The table may write its digits earlier or later than the specification does, so the two cannot be compared column by column. Instead, read a
# text as a number $n$ in base $B$, with no digit 0, so that equal numbers are equal texts. Writing the digit $d$ is then a linear map:
#
# $$
# \begin{pmatrix} n \\ 1 \end{pmatrix} \mapsto \begin{pmatrix} B & d \\ 0 & 1 \end{pmatrix} \begin{pmatrix} n \\ 1 \end{pmatrix}.
# $$
#
# Put the specification's number and the table's into one vector. At each state of the automaton, infinitely many vectors can occur, but they
# span a space of few dimensions. A linear map keeps spans, so only a vector that adds a dimension has to be followed, and the search ends.
#
# Here it is for a small automaton that should copy its input. It holds each symbol back for one step, so its text always lags.


# %%
def wrong_input(steps, start="start", end="end", base=3):
    """`steps[state]` lists (symbol read, what the table writes, next state)."""

    def write(number, text):
        for bit in text:
            number = base * number + int(bit) + 1
        return number

    spans, queue = defaultdict(list), [(start, 0, 0, "")]
    for state, wanted, written, text in queue:
        if state == end and wanted != written:
            return text
        if np.linalg.matrix_rank([*spans[state], (wanted, written, 1)]) > len(spans[state]):
            spans[state].append((wanted, written, 1))
            for read, piece, after in steps.get(state, []):
                queue.append((after, write(wanted, read), write(written, piece), text + read))
    return None


lagging = {held: [("0", held, "0"), ("1", held, "1"), ("", held, "end")] for held in "01"}
lagging["start"] = [("0", "", "0"), ("1", "", "1")]
print("wrong on:", wrong_input(lagging))
lagging["1"][0] = ("0", "0", "0")  # it now forgets a 1 that is followed by a 0
print("wrong on:", wrong_input(lagging))

# %% [markdown]
# The library does the same in whole numbers, with two entries for each row of the grid, as a discovered table may leave its answer spread over
# several. The tiles and the spans are the certificate. A separate checker, which shares no code with the search, reruns each tile and each step.

# %%
verdict = prove(adder, "coladd2")
assert verdict.verdict == "proved"
verdict

# %% [markdown]
# A test only sees the inputs that it draws. This table is the same adder, but for a trap: it first compares the top row with a secret of
# forty bits, and gives up if they match. A random input springs the trap once in a trillion times. The prover is led straight to it.

# %%
secret = f"{0xC3A5F00D96:b}"
trap = [
    (f"seen {n}", x, x, *(("R", f"seen {n + 1}") if x == bit else ("L", "rewind")))
    for n, bit in enumerate(secret)
    for x in "01λ"
]
trap += [("seen 40", x, x, "S", "seen 40") for x in "01λ"]
trap += [("rewind", x, x, "L", "rewind") for x in "01"] + [("rewind", "λ", "λ", "R", adder.start)]
refuted = prove(AgentTable([*trap, *adder.rows]), "coladd2")
print(refuted.verdict, "by an input that starts with the secret:", refuted.input.startswith(secret))

# %% [markdown]
# The proof trusts the checker, and that the specification is the function we mean. It covers tables that pass over their input a bounded
# number of times, and functions that one pass can compute, so not reversal, nor the paper's one-row `a+b`. [The manual](../book/proving.md) says how to write a specification.

# %% [markdown]
# ## From the table to a network
#
# A proved table is as good as an expert. We gave `discover` the argument `train=True` above, so its table's [traces](../book/glossary.md#trace) went on to teach a
# [DFST](../book/glossary.md#dfst) with a [softmax](14_weights.ipynb), whose weights were proved to act as the table does.

# %%
print(found.training.verdict.verdict, "|", solve("0110/1011", model=found.training))
Text(f"Our one recorded run of this whole chain {discovery.chain()}.")

# %% [markdown]
# ## What it finds, and what it does not
#
# Every task gets the same settings, and one core. A table counts as *found* only if it is also right on 1,000 fresh inputs of up to
# 1,000 columns, and no proof refutes it. Times are CPU time for searching and shrinking; the median counts a seed that found nothing as endless. *Proved* is a dash
# where a task has no specification, and *Rules* gives the smallest and the largest table.

# %%
discovery.tuned_table()

# %% [markdown]
# Palindromes are slow to find. The answer is a single bit, so nearly right and quite wrong cost the same, and most attempts learn the short examples by heart.
#
# **The paper's one-row `a+b` is not found.** A table for it must walk to and fro to pair up the digits, keep its place, and carry. That takes some thirty rules,
# and until nearly all of them are in place, its answers are hardly better than chance. So the search has no slope to follow.
#
# We tuned the search on some of those tasks, though with other seeds. So before tuning we wrote down three more, and changed nothing
# for their sake.

# %%
discovery.untouched_table()

# %% tags=["hide-input"]
fitted, failed, refuted = discovery.false_finds()
Text(
    f"In all, {fitted} tables fitted every example. Of those, {failed} then failed on a fresh input, and {refuted} passed all "
    "1,000 and yet were refuted by the proof."
)

# %% [markdown]
# ## Against gradients
#
# The rest of this book learns by gradient descent. Could that find the table too? We try two learners that get the same kind of table,
# the same examples in the same order, the same fresh starts and the same time limit as above.
#
# - A **soft table** has a probability for each choice of each rule. We run it on a grid of probabilities, and let Adam raise the chance
#   that it halts with the right output.
# - **REINFORCE** draws a table from such probabilities and runs it. It then makes each rule that fired likelier if its examples cost less
#   than usual, and less likely if they cost more.
#
# Each cell gives the seeds that found a table, and the median time if most did.

# %%
discovery.rivals_table()

# %% [markdown]
# **Annealing wins.** The rivals find some tables of two or three states, and neither finds the adder. But the limit is short, and they were tuned less, over a few
# rates and sizes. The soft table also runs in torch, while the others are compiled. More time or tuning may carry them further.
#
# ## Earlier work
#
# This is not the first adder to be discovered, nor the first to be proved. Zaremba and others learned to add on a grid by Q-learning,
# with no proof. Adders found by genetic programming, and by searching for small networks, were proved by hand. MIPS reads one-pass programs
# out of trained networks, and had one of them checked in Dafny. TerpreT also found that discrete search beats gradients on small Turing
# machines. We know of no earlier automatic, checked proof of a discovered agent that moves both ways and rewrites its input. The
# [bibliography](../book/bibliography.md#methods) has the sources.
#
# **Takeaway.** For short algorithms, the expert can be found and need not be written. The network is then the last step, and not the one that
# discovers. To try your own examples, see [Discovering an algorithm](../book/discovering.md).
#
# **Exercise.** Give `discover` only even binary numbers, each with the number after it, and say that the task is `inc2`, adding one. What will it find,
# and what will the proof say?
#
# <details><summary>Solution</summary>
#
# It finds a table that is right on every example, held back or not, such as one that sets the last bit. No example has a carry, so
# no test on such examples can show what is missing. The proof refutes the table with an odd number.
#
# </details>

# %% tags=["hide-cell"] jupyter={"source_hidden": true, "outputs_hidden": true}
even = {f"{n:b}": f"{n + 1:b}" for n in range(0, 600, 2)}
guess = discover(even, f"{scratch.name}/guess", task="inc2", seed=seed)
print(guess.verdict, "| wrong examples:", len(guess.wrong))

# %% tags=["remove-cell"]
keep_results({"seed": seed}, {"verdict": found.verdict, "rules": len(found.table.rules)})
