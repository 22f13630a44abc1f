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
# **Question.** What must a learner see, if it is to be exactly right on inputs far longer than its
# examples?
#
# *Needs: finite automata, and matrix-vector products. Runs in about ten seconds.*

# %% tags=["parameters"]
problem = "85+7"  # a decimal sum

# %%
import numpy as np

from dfst_book.page import table
from dfst_book.parameters import read_parameters
from dfst_lib import AgentTable, Player, get_task, run, table_to_dfst, trace_table, traces

addition = get_task("add10")
problem = addition.parse(read_parameters(globals(), "problem")["problem"])

# %% [markdown]
# ## An agent on squared paper
#
# A **grid agent** is a Turing machine on the unbounded plane. From its state and the symbol under
# its head, it writes a symbol, moves up, down, left or right or stays (`U D L R S`), and changes
# state. Empty cells hold the blank, `λ`. A run ends on a step that stays and changes nothing.
#
# Seven rules are enough to add one to a binary number.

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
print(run(increment, "1011"), run(increment, "111"))

# %% [markdown]
# The **expert** for addition is such a table too. It marks a column of the first number on the row
# below, fetches the last digit of the second number, adds it in that column, and moves the mark one
# place left. Play it, or step through it.

# %%
Player(problem, {"expert": addition.table})

# %% [markdown]
# ## What the learner sees
#
# A **trace** lists what the agent read, wrote and did at each step. It never shows the state. The
# paper calls it a policy-trajectory observation.

# %%
trace = trace_table(addition.table, problem)
print(f"{problem} takes {trace.steps} steps and leaves {run(addition.table, problem)}")
for name, field in trace._asdict().items():
    print(f"{name:<6}{field}")
assert int(run(addition.table, problem)) == sum(map(int, problem.split("+")))

# %% [markdown]
# ## Why answers are not enough
#
# Suppose that the learner saw only sums and their answers. Whatever finite set it has seen, some
# other program agrees with all of it and differs later: "add, unless an operand has more than a
# hundred digits". No amount of such data singles out addition.
#
# Gold's theorem (1967) says that patience does not help. No learner can identify every computable
# function from input and output pairs, even in the limit of seeing them all. It would have to rule
# out candidate programs by running them, and it cannot know which of them will ever halt.
#
# Traces change the problem. The grid does the remembering, so the map from symbols read to actions
# taken is a **finite transducer**. Finite transducers always halt, can be listed and can be
# compared, and a finite set of traces can show every rule. The table below counts them.

# %%
sets = {name: traces(name) for name in ("add2", "add10", "mult2", "mult10")}
assert not any(data.coverage.missing for data in sets.values())
table(
    ["Task", "Expert's states", "Training traces", "They show"],
    (
        [name, len(get_task(name).table.states), len(data.traces), data.coverage]
        for name, data in sets.items()
    ),
)

# %% [markdown]
# ## A transducer with gradients
#
# A **differentiable finite-state transducer** (DFST) keeps a vector $h$ in place of a state, and has
# three matrices for each symbol $x$:
#
# $$h' = A_x h, \qquad \text{write} = \arg\max B_x h, \qquad \text{move} = \arg\max C_x h.$$
#
# That is the whole network; nothing in it is non-linear but the final choice. With $K$ symbols and
# width $d$ it has $Kd(d+K+5)+d$ parameters.
#
# **Universality.** Give each of an agent's $d$ states a unit vector $e_q$. If the rule for state $q$
# and symbol $x$ writes $y$, moves by $m$ and goes to $r$, let column $q$ of $A_x$, $B_x$ and $C_x$ be
# $e_r$, $e_y$ and $e_m$. By induction on the steps, $h$ is always the unit vector of the agent's
# state, so the two act alike on every input.

# %%
network = table_to_dfst(increment)
print("states:", increment.states)
print("A for the blank:", np.int8(network.A[network.symbols.index("λ")].detach()), sep="\n")
Player("1011", {"table": increment, "one-hot DFST": network})

# %% [markdown]
# **Takeaway.** An exact solution lies inside the model, and short traces can show all of its
# rules. Whether gradient descent finds it is the next chapter's question.
#
# **Exercise.** The expert crosses both numbers once for each digit of the second. How should its
# steps grow with the number of digits n? Guess the constant, then measure it.

# %% tags=["hide-cell"]
rng = np.random.default_rng(0)
for n in (10, 100, 500):
    print(f"{n} digits: {trace_table(addition.table, addition.sample(rng, n)).steps / n**2:.1f} n²")
