# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Teaching other algorithms
#
# **Question.** Does the method work for anything but sums and products?
#
# **Answer.** Yes: it needs only an agent with few states, and inputs that make it use all of its rules. Here it learns to divide by
# seven, sort, search a text and solve mazes, and each can be proved.
#
# The paper tries only arithmetic, but any algorithm that a [grid agent](../book/glossary.md#grid-agent) can carry out can be the [expert](../book/glossary.md#expert) that a
# [DFST](../book/glossary.md#dfst) learns from.
#
# *You need [the proof](07_exactness.ipynb). It runs in about a minute.*

# %% tags=["parameters"]
seed = 0

# %%
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from dfst_book import own
from dfst_book.page import keep_results
from dfst_book.parameters import read_parameters
from dfst_lib import (
    BLANK,
    TableBuilder,
    Task,
    cover,
    get_task,
    play,
    solve,
    traces,
    train,
    write_table,
)

seed = read_parameters(globals(), "seed").get("seed", 0)
folder = Path(mkdtemp())

# %% [markdown]
# There are three ways in. Each ends in a run folder with a trained network and its crystallised form,
# for `dfst solve --model` and `dfst play`.
#
# | You have | Command | The proof is against |
# | --- | --- | --- |
# | a `Task` in a Python file | `dfst train examples/reverse.py:Reverse` | its [walk grammar](../book/glossary.md#walk-grammar), or every walk |
# | a table, and some inputs | `dfst train --agent examples/increment.csv --inputs examples/increment.txt` | every walk |
# | traces alone | `dfst train --traces FILE` | nothing: there is no expert |
#
# ## A task
#
# A task has an expert, a way to draw inputs, and an independent answer that checks the expert. This
# one divides a decimal number by 7, from left to right, with the remainder in the state. It learns from
# `samples` inputs of up to `train_size` digits. A rule keeps its state and its symbol unless told otherwise,
# and in a grammar `_` is the blank, `λ`.


# %%
class Sevenths(Task):
    """`100` leaves `014r2`."""

    samples, train_size = 150, 4
    walk_grammar = "d: 0123456789 \n b: _ \n walk = dR+ bR bS dS"  # optional; see below

    def expert(self):
        table = TableBuilder()  # on(state, symbols read, move, next state, write=...)
        for left in range(7):
            for digit in range(10):
                quotient, rest = divmod(10 * left + digit, 7)
                table.on(f"rest {left}", str(digit), "R", f"rest {rest}", write=str(quotient))
            table.on(f"rest {left}", BLANK, "R", f"write {left}", write="r")
            table.on(f"write {left}", BLANK, "S", write=str(left))
            table.on(f"write {left}", str(left), "S")
        return table.build()

    def sample(self, rng, size):
        return "".join(rng.choice(list("0123456789"), size))

    def answer(self, text):
        return f"{int(text) // 7:0{len(text)}}r{int(text) % 7}"


run = train(Sevenths(), seed=seed)
print(f"seed {seed}: width {run.config.hidden}, {run.data.coverage} shown")
print(run.verdict.headline if run.verdict else run.not_exact)
keep_results({"seed": seed}, {"verdict": run.verdict and run.verdict.verdict})
if seed == 0:
    assert run.verdict.verdict == "proved"
    assert solve("1" + "0" * 300, model=run.exact) == Sevenths().answer("1" + "0" * 300)
play(run.model, "1000")

# %% [markdown]
# A task may also define `parse`, to say which inputs are valid; `examples/reverse.py` does.
#
# The width is one more than the expert has states. Before training, the command names any rule that
# the inputs never exercise, as it cannot be learned. `dfst cover` finds a few inputs that together use every
# remaining rule.
#
# ## A table, or traces alone
#
# A table is a CSV file, and its inputs a text file; see [the formats](../book/formats.md). With traces
# alone there are no states to count, so short trial runs at growing widths choose the width. Traces
# that no one agent could have made are refused, with the two that clash and the step. A table's copy is checked
# against the table, and a run from traces not at all, so we give `solve` the task to check both.

# %%
write_table(Sevenths().table, folder / "table.csv")
(folder / "inputs.txt").write_text("\n".join(run.data.inputs))
files = {"agent": folder / "table.csv", "inputs": folder / "inputs.txt"}
print(f"{len(cover(**files))} of {len(run.data.inputs)} inputs together use every rule")

traces(**files, out=folder / "traces.jsonl")
for source in (files, {"traces": folder / "traces.jsonl"}):
    learned = train(**source, seed=seed)
    print(learned.not_exact or solve("22000000000", model=learned.exact, task=Sevenths()))

# %% [markdown]
# ## A proof with no grammar
#
# A [walk](../book/glossary.md#walk) is a sequence of symbols read, with the expert's action on each. Most walks are impossible on a real grid,
# such as one that reads another symbol in a cell than it left there. With no grammar, a table is compared with the
# expert on **every walk**. Traces of real runs seldom pin down so much, and the verdict is then *unknown*.
#
# But the expert can be asked about any walk, possible or not. `--every-walk` adds
# [a few walks through each rule](15_machines.ipynb#learning-it) to the training set: each goes the shortest way
# to the rule's state, takes the rule, and goes on far enough to show which state it led to. If some walk still
# blocks the proof, it adds that one as a *correction*, and trains again. The proof
# then trusts nothing but the expert, and the verdict says how much extra was shown.

# %%
searching = train("search2", seed=seed, every_walk=True, eval_digits=5)
print(searching.data)
if seed == 0:
    assert searching.verdict.verdict == "proved"
searching.verdict or searching.not_exact

# %% [markdown]
# Here is every recorded seed, with median times on one core (`dfst reproduce own --profile full`). `mult10` needs
# [the softmax DFST](14_weights.ipynb) for a proof with no grammar.

# %% tags=["hide-input"]
own.every_walk_table()

# %% [markdown]
# ## Writing a walk grammar
#
# Walks show the learner more than an onlooker could see, so they come close to copying the expert's table. To prove
# what was learned from real runs alone, write a grammar that rules the impossible walks out:
#
# 1. Name the classes of symbols that the expert treats alike in *moving*.
# 2. Write down the steps of a run or two, as class and move.
# 3. Put `+` or `*` on what repeats, and `|` between the branches. Forget what is written, and why.
#
# Gnome sort walks right while the digits rise. At a pair out of order, such as `21`, it writes 2 over the 1,
# steps left, writes 1 over the 2, and steps left again: `dL dL`. It is then on the digit before the pair, and
# goes on from there (`dR`), or on the blank before the row (`bR dR`).

# %%
print(get_task("sort10").walk_grammar)
play("sort10", "31415")

# %% [markdown]
# Err on the side of too much. A grammar that is too wide can only turn *proved* into *unknown*. One
# that is too narrow could prove a wrong table; the prover tests it on thousands of runs first, and
# shows the step that it misses, but the argument that it covers every run is yours.
#
# `--corrections N` goes halfway: it starts from real runs alone, and adds up to N blocking walks.
#
# ## Four more tasks
#
# | Task | Input | Answer |
# | --- | --- | --- |
# | `sub10` | `52-7`, the larger first | `45` |
# | `sort10` | `3141` | `1134` |
# | `search2` | `0110/10`: a text above a pattern; `/` starts a row | `0110/λλ10`: the pattern under its match; or the text alone if there is no match |
# | `maze` | walls `#`, free cells `.`, `S` and `G`; no loops | the maze with its path as `o` |
#
# The maze agent keeps a hand on the right wall, and unmarks each cell on its way back. It was trained
# on 7×7 mazes.

# %%
play("maze", get_task("maze").sample(np.random.default_rng(4), 11))

# %% [markdown]
# Each recorded seed was tested against an independent Python answer, on 200 random inputs a hundred
# times longer than it trained on; the mazes are 201×201. The table counts the right answers among those 200. `sub10` and `sort10` have walk grammars, and
# the other two do not. Without corrections their proofs end as *unknown*. Runs that could ask for corrections
# have rows of their own, in which the table comes from a new network, while the *Network* column still tests
# the first
# (`dfst reproduce own --profile full`).

# %% tags=["hide-input"]
own.own_table()

# %% [markdown]
# **Takeaway.** What the method needs is an expert with few states,
# and inputs that show all of its rules.
#
# **Exercise.** The shipped `search2-exact` learned from real runs alone, and its proof is blocked. Look at the walk that blocks it.
# Why can no input produce it?

# %% [markdown]
# <details><summary>Solution</summary>
#
# Follow the head: the walk comes back to a cell, and reads another symbol there than it left.
#
# </details>

# %% tags=["hide-cell"] jupyter={"source_hidden": true, "outputs_hidden": true}
from dfst_lib import prove

walk = prove("search2-exact").walk
for read, write, move in zip(*walk, strict=True):
    print(f"reads {read}, writes {write}, moves {move}")
