# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The scan, and a faster way
#
# **Question.** Does a network train faster if it takes the steps of an example all at once, and not one after another?
#
# **Answer.** On a graphics card it does, but on a laptop only if the network is narrow and the examples are long. On both, it is
# faster still to take the steps in turn, in one piece of compiled code.
#
# A recurrent network normally takes its steps one after another. The paper points out that a [DFST](../book/glossary.md#dfst) need
# not: its recurrence is linear, so a [parallel scan](../book/glossary.md#parallel-scan) gets all the states of a [trace](../book/glossary.md#trace) in a logarithmic
# number of rounds. That is how its authors train on a GPU.
#
# This chapter builds the scan. Then it builds what we use in its place, as a laptop has no idle cores to
# run a scan on. It ends with what else a user waits for.
#
# *You need [the DFST](01_add2.ipynb), and backpropagation. It runs in about twenty seconds.*

# %% tags=["parameters"]
task = "add10"  # for the live benchmark

# %%
import torch

from dfst_book import speed
from dfst_book.page import Text, keep_results
from dfst_book.parameters import read_parameters
from dfst_lib import bench
from dfst_lib.kernels.fused_autograd import fused_scores
from dfst_lib.model.scan import states_scan
from dfst_studies.dfst.bench import busy_model

task = read_parameters(globals(), "task")["task"]

# %% [markdown]
# ## The loop
#
# In training all the symbols $x_t$ are known beforehand. Write $M_t = A_{x_t}$, so that $h_{t+1} = M_t h_t$.
# The loop takes one matrix-vector product a step. For $T$ steps at [width](../book/glossary.md#width) $d$ that is $O(Td^2)$ work, in $T$
# rounds.

# %%
model = busy_model("λ+01", hidden=12)  # dense weights that do not commute
reads = torch.randint(4, (8, 64), generator=torch.Generator().manual_seed(0))
x, h0 = reads[0], model.h0.detach()
M = model.A.detach()[x]  # [step, d, d]


def loop(M, h0):
    states = [h0]
    for matrix in M[:-1]:
        states.append(matrix @ states[-1])
    return torch.stack(states)


# %% [markdown]
# ## Blelloch's scan
#
# Matrix products can be grouped at will. Write $M_{a:b} = M_{b-1} \cdots M_a$ for the product over a block
# of steps, and let $c$ be the block's middle. Then
#
# $$M_{a:b} = M_{c:b}\, M_{a:c}, \qquad h_c = M_{a:c}\, h_a.$$
#
# The *up-sweep* uses the first equation, to multiply neighbours, then neighbouring pairs, and so on. The
# *down-sweep* uses the second: it starts from $h_0$, and gets the state in the middle of each block from the one
# at its start.

# %% tags=["hide-input"]
speed.plot_sweeps().captioned(
    "The two sweeps over eight steps. All the boxes in one row can be computed at once. On the way down, "
    "a grey arrow copies a state, and an orange one multiplies it by the block named beside it."
)


# %%
def scan(M, h0):  # for a length that is a power of two
    levels = [M]
    while len(levels[-1]) > 2:  # the up-sweep; its topmost product is never used
        levels.append(levels[-1][1::2] @ levels[-1][::2])
    states = h0[None]
    for blocks in reversed(levels):  # the down-sweep
        middles = (blocks[::2] @ states[..., None])[..., 0]
        states = torch.stack([states, middles], dim=1).flatten(0, 1)
    return states


close = {"rtol": 1e-3, "atol": 1e-5}
torch.testing.assert_close(scan(M, h0), loop(M, h0), **close)
torch.testing.assert_close(scan(M, h0), states_scan(model.A, h0, x[None])[0], **close)
print("our scan matches the loop, and the library's scan")

# %% [markdown]
# That is about $2 \log_2 T$ rounds. But the up-sweep multiplies matrices by matrices, so the work grows to
# $O(Td^3)$ and the memory to $O(Td^2)$.
#
# ## The fused kernel
#
# At width 12 a step of the loop is 144 multiplications, which take a processor some nanoseconds. Torch spends
# microseconds on starting each operation and noting it for autograd. So the loop is slow only because of
# Python, and a [fused kernel](../book/glossary.md#fused-kernel) removes that: it is the same loop, compiled, with its gradient written out.
#
# Let $g_t$ be the gradient that the scores of step $t$ send to $h_t$. The whole gradient $a_t$ of $h_t$ follows by the
# same recurrence, backward and transposed, and the gradient of each matrix is then one product:
#
# $$a_t = g_t + M_t^\top a_{t+1}, \qquad \frac{\partial L}{\partial A_x} = \sum_{t:\, x_t = x} a_{t+1} h_t^\top.$$


# %%
def gradient_by_hand(M, x, states, g):
    a = g.clone()
    for t in reversed(range(len(x) - 1)):
        a[t] += M[t].T @ a[t + 1]
    steps_reading = (x[:-1] == symbol for symbol in range(4))
    return torch.stack([a[1:][steps].T @ states[:-1][steps] for steps in steps_reading])


states = loop(model.A[x], h0)
(by_autograd,) = torch.autograd.grad(states.square().sum() / 2, model.A)  # here g is the states
by_hand = gradient_by_hand(M, x, states.detach(), states.detach())
torch.testing.assert_close(by_hand, by_autograd, rtol=1e-3, atol=1e-4)
print("the gradient by hand matches autograd's")

# %% [markdown]
# The library's kernel, which Numba compiles, adds two things.
#
# - $A$, $B$ and $C$ are stacked, so that one product gives the next state and both scores.
# - The traces of a batch do not move in lockstep. Each round finds the symbol that most traces read next, and
#   advances just those traces by one step. They share one pass over its matrix, and nothing is padded.
#
# Calling a `DFST` runs the loop or the scan, in plain torch. `fused_scores` runs the kernel, and can take its
# place in a training loop of your own. All three agree, in values and in gradients.


# %%
def scores_and_gradient(method):
    scores, _ = fused_scores(model, reads) if method == "fused" else model(reads, method=method)
    return scores, torch.autograd.grad(scores.square().mean(), model.A)


for method in ("scan", "fused"):
    torch.testing.assert_close(
        scores_and_gradient(method), scores_and_gradient("loop"), rtol=1e-3, atol=1e-5
    )
    print(f"{method} matches the loop")

# %% [markdown]
# ## One forward and backward pass
#
# `dfst bench` times a batch of 32 training traces, loss included, on one thread. The methods take
# turns within one run, and each is given as a multiple of the fused kernel's time.
#
# The timed loop multiplies a batch of states by every symbol's matrix, and keeps the results that it needs.
# Where the scan would not fit in memory it is timed on fewer traces, and its time is scaled up in proportion.
# *Fused*
# is the kernel as training calls it; through `fused_scores` and autograd it pays torch's overhead.
#
# Timings on a shared machine vary widely between runs. Live, on the one that ran this notebook:

# %%
print("timing", task)
timings = bench(task)
keep_results({"task": task}, timings[task])
speed.pass_table(timings)

# %% tags=["remove-input"]
Text(
    f"Recorded on {speed.processor(label='cpu')} by `dfst reproduce speed --profile full`, with "
    "`torch.compile` of the loop, in stretches of 16 steps, as a further rival. It still makes "
    "a call for each step's product, and so gains nothing:"
)

# %% tags=["hide-input"]
speed.pass_table(speed.recorded_costs("pass"))

# %% tags=["remove-input"]
Text(
    "That processor multiplies 16 numbers in one instruction. The kernel's time goes to arithmetic "
    "and memory, and the loop's to Python. So the gain is less on one that multiplies 8 and has "
    f"smaller caches, as many laptops do. On a busy {speed.processor(task='waits')}:"
)

# %% tags=["hide-input"]
speed.waits_table("passes")

# %% [markdown]
# ## Against length and width
#
# Here all traces are equally long, so no method pays for padding. 4,000 steps is ten times the
# longest training trace. Memory is what a method holds between its forward and backward pass.

# %% tags=["hide-input"]
speed.plot_scaling().captioned(
    "Time above and memory below, on logarithmic axes. Against width, the scan's lines climb "
    "fastest. The fused kernel's time is lowest throughout."
)

# %% [markdown]
# **The scan wins against the torch loop when the width is small and the traces are few and long.** At
# batch 8 it is ahead up to a width of about 20, and on a single long trace up to about 50. Beyond
# that its $d^3$ takes over, and so does its memory. On one core it wins only by making fewer calls to torch,
# and it never catches the fused kernel.
#
# ## The rest of the time
#
# A training step of the fast recipe also pays for the optimiser. Its batch is 8 traces in binary, 32 for
# `add10` and 16 for `mult10`, so it may take less time than the pass above. GFLOP/s are billions of additions and
# multiplications a second. *Peak* is the most of them that we
# measure on one core: by a large `torch.mm`, or by our own product on matrices that stay in the first-level
# cache.

# %% tags=["hide-input"]
speed.training_table()

# %% [markdown]
# Testing takes far more steps than training does. The network follows the expert on many inputs at
# once, on every core, and stores no trace. The torch loop follows one input at a time. Per step:

# %% tags=["hide-input"]
speed.evaluation_table()

# %% [markdown]
# ## On a GPU
#
# `--device cuda` trains and evaluates with fused Triton kernels, in which one program walks one trace.
# `DFST_GPU_METHOD=scan` chooses the scan in their place. This is the same pass as above, in wall time:

# %% tags=["hide-input"]
speed.pass_table(speed.gpu_passes())

# %% tags=["remove-input"]
Text(f"Recorded on an {speed.gpu_name()} by `dfst reproduce speed --profile paper --out results`.")

# %% [markdown]
# Here the scan does beat the loop, as the paper says. At these sizes the time goes mostly to
# launching kernels, of which the scan has fewer. The fused kernel has only a few, and beats both.
#
# ## A network of your own
#
# No kernel is written for [your own network](../book/own_network.md), so the library makes one. It calls your `step` once, and notes
# each operation. Whatever does not depend on the state, such as an embedding, torch computes once a batch for all the symbols. The rest
# becomes a short list of instructions, which one kernel runs forward and backward along the traces.
#
# Here are whole training steps on `add2`, for torch's long short-term memory cell (*LSTM*) and for a state-space model, whose
# state decays at a rate that the symbol sets. The *plain loop* calls `step` at each step of the traces.

# %% tags=["hide-input"]
speed.waits_table("networks")

# %% [markdown]
# ## Whole commands
#
# These times include starting Python, but not compiling the kernels, which happens once.
#
# - `prove`, `check` and `play` are given the `add10` table. A table needs no torch, which is slow to load.
# - The small [CAEF](../book/glossary.md#caef) model works out a 100-digit sum and a 10-digit product. One kernel decodes it, also without torch.
# - The [universal agent](15_machines.ipynb) runs the copying machine on 1,000 bits. It takes about two thousand moves for each
#   step of that machine, so it is the slower. It gets through them because a table jumps over cells that it would not change.

# %% tags=["hide-input"]
speed.waits_table("table", "caef", "universal")

# %% tags=["remove-input"]
Text(
    f"The last two tables were recorded on a busy {speed.processor(task='waits')}, by "
    '`dfst reproduce speed --profile full --only "waits-*"`.'
)

# %% [markdown]
# **Takeaway.** The scan takes fewer rounds than the loop, but does $d$ times the work. That pays where each
# round has a high fixed cost, as in torch, or where there are idle cores. For traces as short as these, fuse
# the loop into one kernel, on either device.
#
# **Exercise.** How many of the scan's rounds does a trace of 400 steps take, and how many times the
# loop's multiplications does it do at width 108?

# %% [markdown]
# <details><summary>Solution</summary>
#
# The up-sweep takes 8 rounds and the down-sweep 9, so 17 in place of 400. Each of about 400 matrix products costs
# 108 times a matrix-vector product, so the scan does about 109 times the loop's work.
#
# </details>
