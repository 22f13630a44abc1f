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
# **Question.** The recurrence is linear, so a parallel scan can compute it in logarithmic depth. Is
# that the fast way to train on a laptop?
#
# *Needs: [the DFST](00_grid_agents.ipynb), and backpropagation. Runs in about twenty seconds.*

# %% tags=["parameters"]
task = "add10"  # for the live benchmark

# %%
import torch

from dfst_book import results, speed
from dfst_book.page import Text
from dfst_book.parameters import read_parameters
from dfst_lib import bench
from dfst_lib.speed.bench import busy_model

task = read_parameters(globals(), "task")["task"]

# %% [markdown]
# ## Three ways through the recurrence
#
# The states obey $h_{t+1} = A_{x_t} h_t$, and in training all the $x_t$ are known beforehand.
#
# **The loop** takes one matrix-vector product a step. That is $O(Td^2)$ work for $T$ steps at width
# $d$, but $T$ rounds, and torch spends microseconds on starting each.
#
# **The Blelloch scan** uses that products of matrices can be grouped at will. The *up-sweep*
# multiplies neighbours, then neighbouring pairs, and so on, which gives the product over each block
# of $2^k$ steps. The *down-sweep* starts from $h_0$, and splits each block in two: the first half
# starts where the block does, and the second at that state times the first half's product. There
# are $2 \log_2 T$ rounds, but matrix products make the work $O(Td^3)$, and the memory $O(Td^2)$.
#
# **The fused kernel** is the loop, compiled, with its gradient written out.
#
# - $A$, $B$ and $C$ are stacked, so that one product gives the next state and both scores.
# - Traces do not move in lockstep. Those that wait on the most popular symbol advance together and
#   share one pass over its matrix, so nothing is padded.
# - Going backward is the same loop with the matrices transposed. A symbol's gradient is then one
#   matrix product over all the steps that read it.
#
# They agree in values and in gradients.

# %%
model = busy_model("λ+01", hidden=12)  # dense weights that do not commute
reads = torch.randint(4, (8, 65), generator=torch.Generator().manual_seed(0))


def scores_and_gradient(method):
    scores = model(reads, method=method).write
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
# The loop is batched: each step is one product with all the symbols' matrices, and a gather. Where
# the scan would not fit in memory it is timed on fewer traces, and scaled up by padded steps. *Fused*
# is the kernel as training calls it; through `DFST.forward` and autograd it pays torch's overhead.
#
# Timings on a shared machine vary widely between runs. Live, on the one that ran this notebook:

# %%
print("timing", task)
speed.pass_table(bench(task))

# %% tags=["remove-input"]
Text(
    f"Recorded on {results.hardware('speed')} by `dfst reproduce speed --profile full`, with "
    "`torch.compile` of the loop, in stretches of 16 steps, as a further rival:"
)

# %% tags=["hide-input"]
speed.pass_table(speed.recorded_costs("pass"))

# %% [markdown]
# ## Against length and width
#
# Here all traces are equally long, so no method pays for padding. 4,000 steps is ten times the
# longest training trace. Memory is what a method holds between its forward and backward pass.

# %% tags=["hide-input"]
speed.plot_scaling()

# %% [markdown]
# **The scan wins against the torch loop when the width is small and the traces are few and long.** At
# batch 8 it is ahead up to a width of about 20, and on a single long trace up to about 50. Beyond
# that its $d^3$ takes over, and so does its memory. On one core it never catches the fused kernel.
#
# ## The rest of the time
#
# A training step of the fast recipe also pays for the optimiser. The peak is the best that we measure
# on one core: a large `torch.mm`, or our own product on matrices that stay in the first-level cache.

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
speed.gpu_table()

# %% [markdown]
# Here the scan does beat the loop, as the paper says. At these sizes the time goes mostly to
# launching kernels, of which the scan has fewer. The fused kernel has only a few, and beats both.
#
# **Takeaway.** The scan buys depth with $d$ times the work, which pays only where there are idle
# cores to do it. For traces as short as these, fuse the loop into one kernel, on either device.
#
# **Exercise.** How many of the scan's rounds does a trace of 400 steps take, and how many times the
# loop's multiplications does it do at width 108?

# %% tags=["hide-cell"]
length, width = 400, 108
rounds = (length.bit_length() - 1) + length.bit_length()  # up, then down
work = (length * width**3 + length * width**2) / (length * width**2)
print(f"{rounds} rounds in place of {length}, at about {work:.0f} times the work")
