# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Binary addition
#
# **Question.** Can gradient descent learn binary addition from only twenty short sums?
#
# **Answer.** Yes: a network of 1,020 weights that watched sums of up to three bits goes on to add thousands of bits with no
# mistake. That needs a very low loss, and not every run gets there.
#
# This is the paper's smallest experiment. After 500,000 updates its [DFST](../book/glossary.md#dfst) added numbers of 3,850 bits, and only the
# GPU's memory stopped the test there. We write the network, its loss, its training loop and its test in plain torch. Then we run
# the library's fast version of the same, and set our recorded runs beside the paper's.
#
# *You need [grid agents](00_grid_agents.ipynb). It runs in about half a minute.*

# %% [markdown]
# ## Try it
#
# A trained network comes with the library. Give it two binary numbers, and watch it work. `λ` is an empty cell.
#
# <div class="try-it" data-tasks="add2">
# In the built book, it runs here. In a notebook, run <code>play("add2", "1011+111")</code> after the imports below.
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
import numpy as np
import torch
from torch import nn
from torch.nn.functional import one_hot
from torch.nn.utils.rnn import pad_sequence

from dfst_book import results, training
from dfst_book.page import Text
from dfst_book.parameters import read_parameters
from dfst_lib import DFST, get_task, play, trace_table, traces, train
from dfst_lib.learn.generalisation import find_mistake
from dfst_lib.learn.gradients import action_loss

parameters = read_parameters(globals())
task = get_task("add2")

# %% [markdown]
# ## The data
#
# Each training example is the [expert](../book/glossary.md#expert)'s [trace](../book/glossary.md#trace) on one sum. We turn its symbols and moves
# into indices, and pad the shorter traces with −1.

# %%
SYMBOLS, MOVES = "λ+01", "UDLRS"


def encode(sums):
    """The expert's reads, writes and moves, each of shape [sum, step]."""

    def indices(texts, alphabet):
        rows = [torch.tensor([alphabet.index(letter) for letter in text]) for text in texts]
        return pad_sequence(rows, batch_first=True, padding_value=-1)

    reads, writes, moves = zip(*(trace_table(task.table, text) for text in sums), strict=True)
    return indices(reads, SYMBOLS), indices(writes, SYMBOLS), indices(moves, MOVES)


sums = traces(task).inputs
reads, writes, moves = encode(sums)
print(*sums)
print(f"{(reads >= 0).sum()} steps in all, and at most {reads.shape[1]} in a trace")

# %% [markdown]
# ## The network
#
# In training the network does not steer the head. It is fed the symbols $x_0, x_1, \dots$ that the expert
# read, and at each step $t$ it scores the symbols to write and the moves:
#
# $$
# \begin{aligned}
# \hat y_t &= B_{x_t} h_t, \\
# \hat m_t &= C_{x_t} h_t, \\
# h_{t+1} &= A_{x_t} h_t.
# \end{aligned}
# $$
#
# The paper starts from $A_x = I$ and $B_x = C_x = 0$. So at first the state never changes, and neither it
# nor its gradient can blow up or fade along a trace. The [width](../book/glossary.md#width) is 12, one more than the expert
# has states.


# %%
class PlainDFST(nn.Module):
    def __init__(self, K, d):
        super().__init__()
        self.A = nn.Parameter(torch.eye(d).repeat(K, 1, 1))
        self.B = nn.Parameter(torch.zeros(K, K, d))
        self.C = nn.Parameter(torch.zeros(K, 5, d))
        self.h0 = nn.Parameter(nn.functional.normalize(torch.randn(d), dim=0))

    def forward(self, reads):  # [sum, step]
        h, states = self.h0.expand(len(reads), -1)[..., None], []
        for A in self.A[reads].unbind(dim=1):
            states.append(h)
            h = A @ h
        states = torch.stack(states, dim=1)  # [sum, step, d, 1]
        return (self.B[reads] @ states)[..., 0], (self.C[reads] @ states)[..., 0]


torch.manual_seed(0)
plain = PlainDFST(K=4, d=12)
print(sum(weights.numel() for weights in plain.parameters()), "parameters")

# %% [markdown]
# ## The loss
#
# If the expert wrote $y_t$ and moved by $m_t$, the scores should be the one-hot vectors $e_{y_t}$ and
# $e_{m_t}$. The loss is their mean squared error, over all $T$ steps of the batch and all $K + 5$ scores:
#
# $$L = \frac{1}{T(K+5)} \sum_t \big( \lVert \hat y_t - e_{y_t} \rVert^2 + \lVert \hat m_t - e_{m_t} \rVert^2 \big).$$
#
# Why not cross-entropy, as for other classifiers? It would reward ever larger scores, which a linear
# network can get by letting $h$ grow at each step. Squared error asks for exactly 0 and 1, and the
# [one-hot form of the expert](00_grid_agents.ipynb#every-table-is-a-dfst) makes it exactly zero.


# %%
def loss_of(network, reads, writes, moves):
    real = reads >= 0  # the padding does not count
    write_scores, move_scores = network(reads.clamp(min=0))
    scores = torch.cat([write_scores[real], move_scores[real]], dim=1)
    targets = torch.cat([one_hot(writes[real], 4), one_hot(moves[real], 5)], dim=1)
    return (scores - targets).square().mean()


# %% [markdown]
# ## The training loop
#
# The paper uses Adam, with a learning rate that falls to zero along a cosine. We do the same, from a rate of
# 0.01 and on all twenty traces at once, but for 1,500 updates in place of 500,000. So short a run needs one
# change: Adam's memory of the gradient's size, $\beta_2$, is 0.95 in place of 0.999. With the usual value it
# ends far from fitting its traces.

# %%
STEPS = 1500
optimiser = torch.optim.Adam(plain.parameters(), lr=0.01, betas=(0.9, 0.95))
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
losses = []
for _ in range(STEPS):
    loss = loss_of(plain, reads, writes, moves)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    schedule.step()
    losses.append(loss.item())
assert losses[-1] < 1e-3

# %% [markdown]
# The library's `DFST` is the same network. Given our weights, it has the same loss and the same gradient.

# %%
library = DFST(SYMBOLS, hidden=12)
library.load_state_dict(plain.state_dict())
ours = loss_of(plain, reads, writes, moves)

x, y, m = (indices.clamp(min=0) for indices in (reads, writes, moves))
lengths = (reads >= 0).sum(dim=1)
theirs = action_loss(torch.cat(library(x, lengths), dim=-1), y, m, lengths)

torch.testing.assert_close(ours, theirs)
torch.testing.assert_close(
    torch.autograd.grad(ours, plain.A), torch.autograd.grad(theirs, library.A)
)
print("the loss and its gradient match the library's")

# %% [markdown]
# ## The test
#
# A sum counts as right only if *every* write and move is the expert's. That is strict, and it lets us test
# as we trained: a network that agrees with the expert at each step would, left alone, have read just
# what the expert read.
#
# We try numbers of 1 to 6, 8, 10, 15, 20, 30, 40 bits and so on, and stop at the first mistake. There are two
# measures.
#
# - [PLG](../book/glossary.md#plg), *probabilistic length generalisation*, is the last length at which ten random sums were
#   all right.
# - [RLG](../book/glossary.md#rlg), *robust length generalisation*, also asks for every sum of two numbers that each repeat
#   one digit, such as `1111+1111`. These have the longest carries. They also apply one matrix many times
#   in a row, so that a small error in it piles up.
#
# A test has to end somewhere. The longest length that it tries is its [cap](../book/glossary.md#cap).


# %%
@torch.no_grad()
def all_right(network, sums):
    reads, writes, moves = encode(sums)
    write_scores, move_scores = network(reads.clamp(min=0))
    right = (write_scores.argmax(-1) == writes) & (move_scores.argmax(-1) == moves)
    return bool(right[reads >= 0].all())


rng, rlg, CAP = np.random.default_rng(0), 0, 20
for n in (1, 2, 3, 4, 5, 6, 8, 10, 15, CAP):
    random_sums = [task.sample(rng, n) for _ in range(10)]
    repeated = [f"{a * n}+{b * n}" for a in "01" for b in "01"]
    passed = all_right(plain, random_sums + repeated)
    mistake = find_mistake(library, task, random_sums + repeated)  # the library's test
    assert passed == (mistake is None)
    if not passed:
        break
    rlg = n

# %% tags=["remove-input"]
Text(
    f"The loss went from {losses[0]:.0e} to {losses[-1]:.0e}. Our plain network gets "
    f"{'every step' if all_right(plain, sums) else 'only some steps'} of its training traces "
    f"right. It was trained on at most 3 bits, and its RLG is **{rlg}**, with a cap of {CAP}."
)

# %% [markdown]
# ## The same, much faster
#
# An error in the scores that is harmless over 40 steps can flip an action after 4,000. So to reach long
# sums the loss must fall far lower, and that takes many more updates than a Python loop can afford.
#
# `train` does all of the above in [compiled code](06_scan.ipynb). Its default [recipe](../book/glossary.md#recipe), `fast`, also replaces Adam by
# [SOAP](05_results.ipynb), a stronger optimiser. It measures the RLG on *validation* inputs, which are drawn
# apart from those of the recorded tests. At the end it reads a table out of the network, which we call
# [crystallising](../book/glossary.md#crystallise), and tries to [prove that table right](07_exactness.ipynb). The notebook's
# parameters apply to this run.

# %%
run = train(task, **training.options(parameters, eval_digits=1000))
print(training.settings_line(run))
training.report(run, parameters)

# %% tags=["hide-input"]
training.plot_run(run).captioned(
    f"The live run. Left: the loss ends at {run.history['losses'][-1][1]:.0e}. Right: the RLG, "
    f"tested during training, ends at {training.reach(run)}. Only a point above the shaded band "
    "is a length that the network has never seen."
)

# %% [markdown]
# Now the network steers the head by itself, beside the expert.

# %%
print(training.try_problem(run, "11111111+1"))
if training.is_default(parameters):
    assert run.wrong_steps == 0 and run.generalisation.robust >= 8
play(run.model, "101101+110111")

# %% [markdown]
# ## The paper's result, and ours
#
# One run can be lucky, so we recorded several [seeds](../book/glossary.md#seed) of each recipe. `paper` is the recipe that
# the paper describes, and `authors` adds the details of its authors' code. `long` is our `fast` one with more
# updates. "The follow-up" is [a second paper](../book/bibliography.md) on the same method. *Steps* counts updates, and
# semicolons separate seeds. `≥` marks a test that reached its cap with no mistake, and a *refuted* table was seen to fail.
# [The results](05_results.ipynb) give the details.

# %% tags=["hide-input"]
results.results_table("add2")

# %% tags=["hide-input"]
results.plot_curves("add2").captioned(
    "The recorded runs, with a line for each seed. A line above the shaded band has gone past the "
    "lengths that it was trained on, and one that meets the dotted line has passed the whole test. "
    "These tests were made during training, and stop sooner than the final ones above."
)

# %% tags=["remove-input"]
verdict = training.verdict(run)
lesson = "That is evidence, and no more: [a proof](07_exactness.ipynb) must cover every length."
Text(
    f"**Takeaway.** The live network saw operands of at most {run.config.max_digits} digits, and "
    f"its RLG is {training.reach(run)}. It {verdict}. "
    + (lesson if verdict == training.GENERALISES else "")
)

# %% [markdown]
# **Exercise.** Train on the four sums of one-bit numbers alone. Which of the expert's rules can they not
# show, and at what length will the network fail?

# %% [markdown]
# <details><summary>Solution</summary>
#
# With one bit there is no digit to the left, so a carry always lands on a blank. The rules that carry into
# a `0` or a `1` never fire, and the network cannot know them. Two-bit sums need them.
#
# </details>

# %% tags=["hide-cell"] jupyter={"source_hidden": true, "outputs_hidden": true}
tiny = train("add2", max_digits=1, steps=5000, prove=False)
print("never shown (state, symbol):", tiny.data.coverage.describe_missing())
print("RLG:", tiny.generalisation.robust)
