# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Grid agents and their traces
#
# **Question.** What should a network be shown, so that it learns to add and not merely to fit its examples?
#
# **Answer.** Show it each step of an agent that works the sum on squared paper, one cell at a time. All that is left to
# learn is then a short table of rules, which a tiny linear network can hold exactly.
#
# A neural network that has learned to add short numbers nearly always fails on long ones. In *Exact Learning of
# Arithmetic with Differentiable Agents*, Papazov, D'Angelo and Flammarion change what the learner sees. One of their networks
# watched 20 sums of up to three bits, and then added numbers of 3,850 bits with no mistake.
#
# This chapter builds the agent, the data and the network. The next one trains it.
#
# *You need Python, a little torch, and matrix-vector products. It runs in about ten seconds.*

# %% tags=["parameters"]
problem = "85+7"  # a decimal sum

# %%
import numpy as np
import torch

from dfst_book import page
from dfst_book.parameters import read_parameters
from dfst_lib import AgentTable, Player, get_task, run, table_to_dfst, trace_table, traces

addition = get_task("add10")
problem = addition.parse(read_parameters(globals(), "problem")["problem"])

# %% [markdown]
# ## An agent on squared paper
#
# A [grid agent](../book/glossary.md#grid-agent) stands on one cell of an endless grid. Each cell holds a symbol, and empty cells
# hold the blank, `λ`. The agent sees only the cell under its *head*, and all that it remembers is which
# of a few *states* it is in. At each step, its state $q$ and the symbol $x$ that it reads decide three
# things:
#
# $$(q, x) \mapsto (y, m, q').$$
#
# It writes the symbol $y$, makes the move $m$, and goes to the state $q'$. A move is up, down, left,
# right or stay: `U D L R S`. The run ends on a step that stays and leaves its cell as it was. This is a
# Turing machine with a plane in place of a tape, and one loop runs it.

# %%
MOVES = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1), "S": (0, 0)}


def run_agent(decide, state, text):
    """Start on the first symbol of `text`. Return each step's (read, write, move)."""
    grid = {(0, column): symbol for column, symbol in enumerate(text)}
    row, column, steps = 0, 0, []
    while True:
        read = grid.get((row, column), "λ")
        write, move, state = decide(state, read)
        grid[row, column] = write
        steps.append((read, write, move))
        if move == "S" and write == read:
            return steps
        row, column = row + MOVES[move][0], column + MOVES[move][1]


# %% [markdown]
# The simplest way to decide is to look the answer up in a [table](../book/glossary.md#table) of rules. Seven rules add one
# to a binary number: walk to its right end, turn ones into zeros on the way back, and then write a one.
# We check our loop against the library's `trace_table`. Its `run` returns the answer, which is all that is left
# on the grid.

# %%
increment = AgentTable(
    [  # state, read, write, move, next state
        ("seek", "0", "0", "R", "seek"),
        ("seek", "1", "1", "R", "seek"),
        ("seek", "λ", "λ", "L", "carry"),
        ("carry", "1", "0", "L", "carry"),
        ("carry", "0", "1", "S", "done"),
        ("carry", "λ", "1", "S", "done"),
        ("done", "1", "1", "S", "done"),
    ]
)


def run_table(table, text):
    rules = {(q, x): (y, m, after) for q, x, y, m, after in table.rows}
    return run_agent(lambda state, read: rules[state, read], table.start, text)


assert run_table(increment, "1011") == list(zip(*trace_table(increment, "1011"), strict=True))
print("1011 becomes", run(increment, "1011"))

# %% [markdown]
# An [expert](../book/glossary.md#expert) is a table that someone wrote to solve a task. The expert for addition works from
# right to left. It writes a `+` as a mark under one column of the first number, fetches and erases the last
# digit of the second number, and adds it in the marked column, carrying if it must. Then it moves the mark one
# place
# left, and fetches the next digit. Play it, or step through it.

# %%
Player(problem, {"expert": addition.table})

# %% [markdown]
# These are all the rules of its binary form, which the next chapter learns. It starts in the first row's state.

# %% tags=["hide-input", "hide-output"]
page.table(["State", "Read", "Write", "Move", "Next state"], get_task("add2").table.rows)

# %% [markdown]
# ## What the learner sees
#
# A [trace](../book/glossary.md#trace) is what someone looking over the expert's shoulder could note down: the symbol read,
# the symbol written and the move, at each step. It never shows the state, so the learner must work out
# for itself what to remember. The paper calls a trace a *policy-trajectory observation*.
# Below, each column is one step.

# %%
trace = trace_table(addition.table, problem)
print(f"{problem} takes {trace.steps} steps and leaves {run(addition.table, problem)}")
for name, field in trace._asdict().items():
    print(f"{name:<6}{field}")
assert run_table(addition.table, problem) == list(zip(*trace, strict=True))

# %% [markdown]
# ## Why answers are not enough
#
# Suppose that the learner saw only sums and their answers. Whatever finite set it has seen, some
# other program agrees with all of it and differs later: "add, unless a number has more than a
# hundred digits". No amount of such data singles out addition.
#
# Preferring the shortest program that fits does not save the learner. It would have to rule out the
# shorter ones by running them, and it cannot know which of them will ever halt. Gold's theorem (1967)
# makes this precise: no learner can identify every computable function from its inputs and outputs,
# however long it goes on watching.
#
# Traces make the problem a smaller one. The grid holds the numbers, so what is left to learn is a
# [finite transducer](../book/glossary.md#finite-transducer): a machine with finitely many states that turns the stream of symbols read
# into the stream of actions. Such a machine takes exactly one step for each symbol read, so checking it against
# a trace always ends. It has finitely many rules, so a finite set of traces can show them all.
#
# The paper has four tasks: addition and multiplication, in base 2 and in base 10. With as many traces as
# the paper uses, our training sets show every rule of each expert. `add2` is addition in base 2, and so on.

# %%
sets = {name: traces(name) for name in ("add2", "add10", "mult2", "mult10")}
assert not any(data.coverage.missing for data in sets.values())
page.table(
    ["Task", "Expert's states", "Training traces", "They show"],
    (
        [name, len(get_task(name).table.states), len(data.traces), data.coverage]
        for name, data in sets.items()
    ),
)

# %% [markdown]
# ## A transducer with gradients
#
# Gradient descent cannot change a table a little at a time. So the paper's *differentiable finite-state
# transducer*, or [DFST](../book/glossary.md#dfst), replaces the state by a vector $h$ of $d$ numbers, and the rules by three
# matrices for each symbol. $d$ is the network's [width](../book/glossary.md#width). It starts from a vector $h_0$, and on
# reading the symbol $x$ it does this:
#
# $$
# \begin{aligned}
# \text{write} &= \arg\max B_x h, \\
# \text{move} &= \arg\max C_x h, \\
# h' &= A_x h.
# \end{aligned}
# $$
#
# $B_x h$ has a score for each of the $K$ symbols, and $C_x h$ one for each of the five moves. That is the
# whole network: it has no bias and no activation function, and $Kd(d+K+5)+d$ parameters. It goes into the
# same loop as a table does.


# %%
def run_dfst(A, B, C, h0, symbols, text):
    def decide(h, read):
        x = symbols.index(read)
        write = symbols[(B[x] @ h).argmax()]
        move = "UDLRS"[(C[x] @ h).argmax()]
        return write, move, A[x] @ h

    return run_agent(decide, h0, text)


# %% [markdown]
# ## Every table is a DFST
#
# Can so simple a network be exactly right? Give each state $q$ of a table its own *one-hot* vector $e_q$,
# which is 1 at place $q$ and 0 elsewhere. A matrix times $e_q$ is the matrix's column $q$. So for each
# rule $(q, x) \mapsto (y, m, q')$, we fill in one column of each matrix:
#
# $$A_x e_q = e_{q'}, \quad B_x e_q = e_y, \quad C_x e_q = e_m.$$
#
# If $h$ is the one-hot vector of the table's state before a step, it still is after the step. So the two
# act alike on every input, however long. The paper calls this *universality*.


# %%
def one_hot_weights(table):
    K, d = len(table.symbols), len(table.states)
    A, B, C = torch.zeros(K, d, d), torch.zeros(K, K, d), torch.zeros(K, 5, d)
    for state, read, write, move, next_state in table.rows:
        q, x = table.states.index(state), table.symbols.index(read)
        A[x, table.states.index(next_state), q] = 1
        B[x, table.symbols.index(write), q] = 1
        C[x, "UDLRS".index(move), q] = 1
    h0 = torch.eye(d)[table.states.index(table.start)]
    return A, B, C, h0


weights, network = one_hot_weights(addition.table), table_to_dfst(addition.table)
assert all(map(torch.equal, weights, (network.A, network.B, network.C, network.h0)))
assert run_dfst(*weights, addition.table.symbols, problem) == run_table(addition.table, problem)
print(f"a DFST of width {network.hidden} takes the expert's {trace.steps} steps")
page.keep_results({"problem": problem}, {"trace_steps": trace.steps})

# %% [markdown]
# Here is one such matrix: $A_\lambda$ for the seven rules above. Its first column says that `seek` goes to
# `carry` on a blank, and its second that `carry` goes to `done`. No rule has `done` read a blank, so the
# last column is zero.

# %%
A = one_hot_weights(increment)[0]
print("states:", *increment.states)
print(A[increment.symbols.index("λ")].int().numpy())
Player("1011", {"table": increment, "one-hot DFST": table_to_dfst(increment)})

# %% [markdown]
# **Takeaway.** Some setting of a DFST's weights adds exactly, and a few short traces can show all that it
# must do. Whether gradient descent finds such weights is [the next chapter's](01_add2.ipynb) question.
#
# **Exercise.** How do the expert's steps grow with the number of digits $n$ of both numbers? Guess the
# power and the constant, then measure them.

# %% [markdown]
# <details><summary>Solution</summary>
#
# For each of its $n$ digits, the expert walks from the mark to the end of the second number, and back.
# The mark moves left as fast as the second number shrinks, so each way is about $n$ cells. That makes
# $2n^2$ steps, and the carries add only a few for each digit.
#
# </details>

# %% tags=["hide-cell"] jupyter={"source_hidden": true, "outputs_hidden": true}
rng = np.random.default_rng(0)
for n in (10, 100, 500):
    print(f"{n} digits: {trace_table(addition.table, addition.sample(rng, n)).steps / n**2:.1f} n²")
