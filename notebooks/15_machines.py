# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Turing machines, and a universal one
#
# **Question.** Can one learned network run any program, even one that it never saw?
#
# **Answer.** Yes: it can learn a *universal* machine, which reads a program that is drawn on the grid and carries it out. The table
# of rules that is read out of that network is proved to act as that machine does, so a new algorithm needs no new training.
#
# A [grid agent](../book/glossary.md#grid-agent) that keeps to one row is a Turing machine, so any machine that you already have can be the
# [expert](../book/glossary.md#expert) that a [DFST](../book/glossary.md#dfst) learns from. We first import one, learn it and prove the copy. Then we build a universal agent of our own
# design. The paper's follow-up trains one too, and tests it on tapes of up to 500 symbols.
#
# *You need [the proof for tables](07_exactness.ipynb). It runs in about twenty seconds.*

# %% tags=["parameters"]
seed = 0

# %%
from dfst_book import machines
from dfst_book.page import keep_results, source
from dfst_book.parameters import read_parameters
from dfst_lib import load_model, play, read_machine, run_machine, train
from dfst_lib.learn.walks import walks
from dfst_lib.machines.encoding import Encoding
from dfst_lib.tasks import universal
from dfst_studies.dfst.machines import GALLERY

seed = read_parameters(globals(), "seed").get("seed", 0)

# %% [markdown]
# ## A machine from a file
#
# The library reads [five formats](../book/formats.md#turing-machines) as they are. This machine is in the YAML of
# turingmachine.io.

# %%
path = GALLERY["increment"]
print(path.read_text(encoding="utf-8"))

# %% [markdown]
# A machine is a function $\delta(q, x) = (y, m, q')$ from its state and the symbol read to a symbol to
# write, a move and a next state. It halts where $\delta$ has no value.
#
# Our second example is a *busy beaver*: of all machines of its size that halt on a blank tape, it writes the
# most ones. Its one-line form lists, for the states A, B, …, what to write, the move and the next state, on
# reading 0 and on reading 1.


# %%
def simulate(machine, text):
    tape, head, state, steps = dict(enumerate(text)), 0, machine.start, 0
    while action := machine.action(state, tape.get(head, machine.blank)):
        tape[head], move, state = action
        head, steps = head + {"L": -1, "R": 1, "S": 0}[move], steps + 1
    return "".join(tape[place] for place in sorted(tape)).strip(machine.blank), steps


beaver = "1RB1LB_1LA0LC_1RZ1LD_1RD0RA"  # the four-state busy beaver, in the one-line form
for machine, text in (read_machine(path), "1011"), (read_machine(beaver), ""):
    tape, steps = simulate(machine, text)
    assert (tape, steps) == run_machine(machine, text)[:2]  # the library's run
    print(f"{tape} after {steps} steps")
play(path, "1011")

# %% [markdown]
# The player shows the first machine, and counts one step more than was printed for it. A machine halts by having no rule, but an agent
# halts by taking a last step, which stays and changes nothing.
#
# ## Learning it
#
# A machine comes with no [walk grammar](../book/glossary.md#walk-grammar), so its copy is compared with it on *every* sequence of
# symbols read. But real tapes may never bring some state and symbol together, and a rule that no
# [trace](../book/glossary.md#trace) shows cannot be learned.
#
# So we also hand the machine chosen symbols, with no tape, and record what it does. We call such a trace a
# [walk](../book/glossary.md#walk). For each rule we take the shortest way to its state, the rule itself, and then an ending on
# which its next state acts differently from some other state. There is one walk for each such ending, found by
# a breadth-first search over pairs of states. A move `S` is the machine halting, and `λ` is the blank.

# %%
for walk in walks(read_machine(path).table())[:6]:
    print(f"reads {walk.read:5} writes {walk.write:5} moves {walk.move}")

# %% [markdown]
# `train` adds the walks by itself. Here it learns a machine from JFLAP that accepts palindromes. The command
# is `dfst train --agent examples/machines/palindrome.jff --inputs examples/machines/palindrome.inputs`.

# %%
path = GALLERY["palindrome"]
run = train(agent=path, inputs=path.with_suffix(".inputs"), seed=seed)
print(f"seed {seed}: {run.data}")
keep_results({"seed": seed}, {"verdict": run.verdict and run.verdict.verdict})
if seed == 0:
    assert run.verdict.verdict == "proved"
    for text in "ab" * 100 + "ba" * 100, "ab" * 200:
        assert run_machine(path, text, model=run.exact).accepted == (text == text[::-1])
run.verdict or run.not_exact

# %% [markdown]
# It works the other way too: `dfst convert sort10-exact --out sort.yaml` writes a learned table of one row for
# turingmachine.io, and a name that ends in `.jff` does so for JFLAP.
#
# We wrote a gallery of ten machines, in `examples/machines/`, and learned each from ten
# [seeds](../book/glossary.md#seed) (`dfst reproduce machines --profile full`). A time is the median on one core. The last
# column is a control: one seed that learns from real runs alone. Its copy is *refuted* if an input was found on which it fails, and *unknown* if
# it was neither proved nor refuted.

# %% tags=["hide-input"]
machines.gallery_table()

# %% [markdown]
# ## One agent for all programs
#
# The universal agent's input is a drawing. The top row is the tape, and the head starts after the `>`. Below it
# the program hangs from a *spine* of `|`. Each state has a heading, which begins with `v`, and a row for each
# of the three digits: the blank (drawn as `·`), 0 and 1. A row has the digit read, the digit to write, and the
# move: `<`, `>`, or `!` to halt.
#
# This is the two-state busy beaver. Its own 0 is drawn as the blank, and its third state is the one in which it
# halts.

# %%
small = read_machine("1RB1LB_1LA1RZ")
drawing = Encoding(small, "").drawing
print(drawing.replace("/", "\n").replace("λ", "·"))

# %% [markdown]
# A finite agent cannot remember the number of a state, as a program may have any number of them. So a
# rule names its next state by *place*. Each state owns a column, marked `o` in its heading, and a rule has `^`
# or `v` in that column, which points up or down to it. So the row `·1>|·v` says: on a blank, write 1, move
# right, and go to the state that owns the second column, further down. For one step of the program, the agent
#
# 1. lifts the digit under the head, and remembers it;
# 2. goes down to the rule that was used last, marked `*`, and follows its `^` or `v` to the next state;
# 3. finds the row of its digit there, moves the `*` to it, and remembers the digit to write and the move;
# 4. goes back up to the tape, writes, and moves the head.
#
# It never remembers more than a digit and a move. Here are the rules for the four steps. Each state's name
# holds what it remembers, and the part of the drawing that it is crossing. `SIGNS` maps a move to its sign, and
# `OPPOSITE` swaps left and right. The sign above the spine always points to the side where the head is, and `@`
# holds the head's place.

# %% tags=["hide-input"]
source(universal.take_digit, universal.find_rule, universal.apply_rule)

# %% [markdown]
# That agent is a [table](../book/glossary.md#table) like any other, so it can be learned, [crystallised](../book/glossary.md#crystallise) and
# proved. A DFST of width 32 learns from 300 runs of random programs on random tapes, and from walks. The
# shipped network `universal` is the one-hot form of its table. Watch it run the busy beaver, beside the
# expert.

# %%
task = load_model("universal").task
print(f"trained on programs of at most {task.train_size} states")
play("universal", drawing)

# %% [markdown]
# `dfst run MACHINE INPUT --universal` draws the program, lets the network work, and reads the top row. It
# then checks the tape, the steps and the last state against a direct run, and fails if they differ.
# A machine with more than three symbols is first recoded, with a block of digits for each symbol.

# %%
for name, text in ("add", "1011+110"), ("brackets", "(()())"), ("beaver", ""):
    outcome = run_machine(GALLERY[name], text, universal=True)
    print(f"{name}: {outcome.output}, in the state {outcome.state} after {outcome.steps} steps")

# %% [markdown]
# ## Programs that it never saw
#
# There are three tests, and none had a part in choosing a model:
#
# - random machines with ten times the states of any in training, which halt after 20 to 1,000 steps;
# - the gallery, on all its inputs;
# - seven of the gallery's machines, on tapes of 500 symbols.
#
# A table is right if it gives the tape, the number of steps and the last state of a direct simulation. A
# network as trained must take the expert's every step.

# %% tags=["hide-input"]
machines.universal_table()

# %% [markdown]
# As trained, the networks drift on long runs, and only their tables pass. The proof says that the table acts as
# our universal expert on every drawing, with no grammar to trust. That
# the expert and the recoding are right is tested, not proved. Our agent and its encoding are not the
# follow-up's, so these figures do not reproduce its own.
#
# **Takeaway.** A learner that can copy any finite table can copy a universal one. After that, a new
# algorithm needs a new drawing and no new training.
#
# **Exercise.** How does the cost of one step of a program grow with its number of states $n$, and with
# the length of its tape?

# %% [markdown]
# <details><summary>Solution</summary>
#
# The agent goes down as many as $4n$ rows and across as many as $n$ columns, so finding the next rule costs
# $O(n)$ moves. It also walks from the head to the spine and back, which costs the head's distance from where it
# started.
#
# </details>
