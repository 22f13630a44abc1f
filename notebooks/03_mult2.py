# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Binary multiplication
#
# **Question.** Can the same small linear network learn to multiply, which spreads over many rows of the grid?
#
# **Answer.** Yes, with no change but more weights, since the grid holds the rows and the network need only remember what it is doing.
# Its small errors add up over a long run, though, so its lead over a wrong action shrinks as the numbers grow.
#
# Multiplying two numbers of $n$ bits takes the [expert](../book/glossary.md#expert) about $15n^2$ steps. The paper's [DFST](../book/glossary.md#dfst), of [width](../book/glossary.md#width) 32 and
# trained on 750 products of up to five bits, makes no mistake up to 600 bits. That is some five million right actions in a row.
#
# *You need [binary addition](01_add2.ipynb). It runs in about half a minute.*

# %% [markdown]
# ## Try it
#
# A trained network comes with the library. Give it two binary numbers, and watch it work. `λ` is an empty cell.
#
# <div class="try-it" data-tasks="mult2">
# In the built book, it runs here. In a notebook, run <code>play("mult2", "1011x110")</code> after the imports below.
# </div>
#
# ## Settings

# %% tags=["parameters"]
profile = "quick"  # quick, full or paper, which choose the fast, long or paper recipe
recipe = None  # None leaves a setting to the profile and its recipe
seed = 0
samples = None
max_digits = None
hidden = None
steps = None
eval_digits = None
device = "cpu"
out_dir = None  # a new folder under runs/

# %%
import torch

from dfst_book import results, training
from dfst_book.page import Text
from dfst_book.parameters import read_parameters
from dfst_lib import get_task, play, trace_table, train
from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.kernels.fused_autograd import fused_scores
from dfst_lib.learn.generalisation import find_mistake

parameters = read_parameters(globals())
task = get_task("mult2")

# %% [markdown]
# ## The expert
#
# It multiplies as we do on paper. If $b$ has the bits $b_0, b_1, \dots$, counted from the right, then
#
# $$a \cdot b = \sum_i a \, b_i \, 2^i.$$
#
# The expert gives each term a row of its own, and gets the factor $2^i$ by shifting row $i$ that many columns
# to the left. It works in three phases.
#
# 1. **Copy.** It repeats the problem on the row below, one column to the left and without its last bit, until
#    only one bit of $b$ is left. Row $i$ now ends in $b_i$.
# 2. **Multiply.** From the bottom up, it replaces each row by $a$ times that row's last bit. It always writes a
#    last carry in front, even a 0.
# 3. **Sum.** From the top down, it adds each row into the next.
#
# Here is the grid at the end of each phase, for 11 × 6 = 66.


# %%
def show(title, cells):
    used = [place for place, symbol in cells.items() if symbol != "λ"]
    rows, columns = (range(min(axis), max(axis) + 1) for axis in zip(*used, strict=True))
    print(title)
    for row in rows:
        print("   ", *(cells.get((row, column), "λ").replace("λ", "·") for column in columns))


cells = cells_of("1011x110")
phase_ends = {"take": "copied", "sum": "multiplied", "halt": "summed"}  # by the state that follows
for rule in rules_fired(task.table, cells):  # it changes `cells` as it goes
    if rule.next_state in phase_ends:
        show(phase_ends.pop(rule.next_state), cells)

# %% [markdown]
# ## Training
#
# Nothing in a [trace](../book/glossary.md#trace) says which phase the expert is in, or which row it is on. The network sees one cell
# at a time, as it did for addition, and must keep the phase in its state. The network, the loss and the test
# are [unchanged](01_add2.ipynb). The test's result, the [RLG](../book/glossary.md#rlg), is the longest length with no mistake.

# %%
run = train(task, **training.options(parameters))
print(training.settings_line(run))
training.report(run, parameters)

# %% tags=["hide-input"]
training.plot_run(run).captioned(
    f"The live run, drawn as for binary addition. Its RLG ends at {training.reach(run)}."
)

# %%
print(training.try_problem(run, "1111111111x1111111111"))
if training.is_default(parameters):
    assert run.wrong_steps == 0 and run.generalisation.robust >= 10
play(run.model, "1011x110")

# %% [markdown]
# ## How near is a mistake?
#
# The RLG says only whether the network was right. To see how safely, take the score $s_c$ of the
# expert's choice $c$, less the best of the other scores $s_k$. This is the *margin*:
#
# $$\text{margin} = s_c - \max_{k \ne c} s_k.$$
#
# One-hot scores have a margin of 1, and a margin below 0 is a mistake. We take the smallest margin in a whole
# run, over writes and moves, as the numbers grow.


# %%
@torch.no_grad()
def smallest_margin(network, text):
    def indices(letters, alphabet):
        return torch.tensor([[alphabet.index(letter) for letter in letters]])

    def margins(scores, chosen):
        others = scores.scatter(-1, chosen[..., None], -torch.inf)
        return scores.gather(-1, chosen[..., None])[..., 0] - others.amax(-1)

    trace = trace_table(task.table, text)
    reads = indices(trace.read, network.symbols)
    write_scores, move_scores = fused_scores(network, reads)  # network(reads), but faster
    writes = margins(write_scores, indices(trace.write, network.symbols))
    moves = margins(move_scores, indices(trace.move, "UDLRS"))
    return torch.minimum(writes, moves).min().item()


network = run.model.network
products = {n: f"{'1' * n}x{'1' * n}" for n in (2, 3, 5, 10, 20, 40, 80, 120, 180)}
margin = {n: smallest_margin(network, text) for n, text in products.items()}
if training.is_default(parameters):  # the library's test agrees
    assert margin[10] > 0 and find_mistake(network, task, [products[10]]) is None

# %% tags=["hide-input"]
training.plot_margins(margin, run.config.max_digits).captioned(
    "The live network's smallest margin on 11…1 × 11…1. "
    f"It is {margin[5]:.3f} at 5 bits, and {margin[180]:.3g} at 180."
)

# %% [markdown]
# This is one product at each length. The RLG test tries others too, so it may find a mistake sooner.
#
# The loss sees only the short products, in the shaded range. An error in $A_x$ that is too small to matter there
# is applied again at each step of a long run, and nothing in a linear network pulls the state back.
# [A later chapter](07_exactness.ipynb) predicts from the eigenvalues of $A_x$ where that ends in a mistake.
#
# ## The paper's result, and ours
#
# Each row is a way of training, or [recipe](../book/glossary.md#recipe), and *Steps* counts its updates. Semicolons separate [seeds](../book/glossary.md#seed).
# [PLG](../book/glossary.md#plg) is the longest length at which random products were all right, and [RLG](../book/glossary.md#rlg) also asks for products of repeated
# digits. `≥` marks a test that reached its [cap](../book/glossary.md#cap) with no mistake. Both are lengths of the networks; the last column
# counts the seeds whose table of rules was proved right at every length. [The results](05_results.ipynb) give the details.

# %% tags=["hide-input"]
results.results_table("mult2")

# %% tags=["hide-input"]
results.plot_curves("mult2").captioned(
    "The recorded runs, a line for each seed, drawn as for binary addition. If our long recipe "
    "ends short of 500 bits, it raises its learning rate and goes again, up to four times in all; "
    "its line then falls back."
)

# %% tags=["remove-input"]
verdict = training.verdict(run)
lesson = (
    "It needed no change to work in two dimensions: the grid holds the layout of the rows, and the "
    "network only has to remember what it is doing."
)
Text(
    f"**Takeaway.** The live network saw operands of at most {run.config.max_digits} digits, and "
    f"its RLG is {training.reach(run)}. It {verdict}. "
    + (lesson if verdict == training.GENERALISES else "")
)

# %% [markdown]
# **Exercise.** The RLG counts bits, but errors build up step by step. If a network trained on 5 bits is right
# at 100, how many times longer is that run than any that it has seen?

# %% [markdown]
# <details><summary>Solution</summary>
#
# The steps grow as $n^2$, so twenty times the bits should take nearly 400 times the steps.
#
# </details>

# %% tags=["hide-cell"] jupyter={"source_hidden": true, "outputs_hidden": true}
short, long = (trace_table(task.table, f"{'1' * n}x{'1' * n}").steps for n in (5, 100))
print(f"{long:,} steps against {short:,}: {long / short:.0f} times as many")
