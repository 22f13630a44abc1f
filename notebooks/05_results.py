# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The paper's results, and ours
#
# **Question.** Can a CPU reach the lengths that the paper reports, and can a better optimiser reach them sooner?
#
# **Answer.** The paper's own way of training reaches them on addition, but on multiplication it mostly falls short here. With a
# stronger optimiser, most runs pass the paper's length on all four tasks, and with fewer updates.
#
# The paper's main result is one table: on four tasks, a [DFST](../book/glossary.md#dfst) that saw a few digits makes no mistake on hundreds or
# thousands. To get it, the authors trained for 500,000 to 3,000,000 updates on a GPU. The first table below sets it beside three
# [recipes](../book/glossary.md#recipe), or ways of training, as we ran them. Each figure is the longest operand with no mistake, `≥` means that the
# test stopped there, and a [seed](../book/glossary.md#seed) is one run.
#
# *You need [binary addition](01_add2.ipynb). It runs in about twenty seconds; the recorded runs took hours.*

# %% tags=["parameters"]
seed = 0
steps = 30000  # for both live runs

# %%
import torch

from dfst_book import results
from dfst_book.page import Text, keep_results, table
from dfst_book.parameters import read_parameters
from dfst_lib import train
from dfst_lib.learn.settling import unrest

parameters = read_parameters(globals(), "seed steps")

# %% tags=["remove-input"]
results.beside_the_paper()

# %% [markdown]
# ## The recipes
#
# All start from $A = I$ and $B = C = 0$, and minimise mean squared error in float32. `paper` is what the paper
# describes, with the rate, batch and sampler of the follow-up's code. `authors` has the rest of that code's details too.
#
# | | `paper` | `authors` | `fast` and `long` (ours) |
# | --- | --- | --- | --- |
# | Optimiser | Adam | Adam | SOAP, with $\beta = (0.98, 0.99)$ |
# | Gradient's norm | not clipped | at most 1 | at most 3 times its running mean |
# | Peak rate | 0.01 in binary, 0.001 in decimal | the same | 0.012 for `add2`, 0.004 for `add10`; less if wider |
# | Schedule | a cosine, with no warm-up | 50,000 steps of warm-up in binary; then an exponential decay to $10^{-7}$ | 100 steps of warm-up; held for the first 25–40%; then an exponential decay |
# | Traces | one-digit pairs, then random | the same | [curated](02_add10.ipynb), to show every rule |
# | A batch | 32 random traces | 32, each drawn after its operands' lengths | 8 to 32 random traces |
# | $h_0$ | random, and trained | all ones, and trained | a fixed random unit vector |
#
# A run folder's `config.json` has every setting.
#
# Adam gives each *weight* a step size of its own. But each of the expert's states is a *direction* of $h$, and
# some are met a thousand times more often than others. A rare direction gets a tiny gradient, and Adam cannot
# enlarge it, because each weight mixes rare and common ones. SOAP first turns the gradient $G$ so that such
# directions lie along the axes. With $U$ and $V$ the eigenvectors of the running
# means of $G G^\top$ and $G^\top G$, renewed every 100 steps, its step is
#
# $$\Delta W = -\eta\, U \operatorname{Adam}(U^\top G V)\, V^\top.$$
#
# Here is that idea alone, on a least-squares problem whose inputs vary a thousand times more in one direction
# than in another.


# %%
def fit(rotate, steps=300):
    torch.manual_seed(0)
    turn, target = torch.linalg.qr(torch.randn(8, 8))[0], torch.randn(8, 8)
    inputs = turn * torch.logspace(0, -3, 8)
    W, mean, square = torch.zeros(3, 8, 8)
    U = V = torch.eye(8)
    for step in range(steps):
        G = (W - target) @ inputs @ inputs.T
        if rotate and step == 0:  # the library renews these as training goes on
            U, _, V_transposed = torch.linalg.svd(G)
            V = V_transposed.T
        turned = U.T @ G @ V
        mean, square = mean.lerp(turned, 0.1), square.lerp(turned**2, 0.01)
        W = W - 0.05 * (1 - step / steps) * U @ (mean / (square.sqrt() + 1e-12)) @ V.T
    return float((W - target).norm() / target.norm())


errors = {"Adam": fit(rotate=False), "Adam, turned": fit(rotate=True)}
assert errors["Adam, turned"] < errors["Adam"] / 2
table(["Optimiser", "Error left in the weights"], ((k, f"{v:.1%}") for k, v in errors.items()))

# %% [markdown]
# On `mult2`, some seeds fit the traces and still fail on long inputs. So there the `long` recipe runs
# its schedule up to four times, each from the last one's weights, until validation inputs of 500 bits
# are all right. No test input has that length. That rule was chosen after seeing seeds 0 to 8, so the recorded
# runs are of nine fresh seeds, 9 to 17.
#
# Here are the paper's recipe and our fast one, live, for the same number of steps on binary addition. The [RLG](../book/glossary.md#rlg) is the
# longest length with no mistake.

# %%
live = {
    recipe: train("add2", recipe=recipe, prove=False, **parameters) for recipe in ("paper", "fast")
}
losses = {recipe: run.history["losses"][-1][1] for recipe, run in live.items()}
print(f"seed {live['fast'].config.seed}, {live['fast'].config.steps:,} steps each")
keep_results(parameters, {f"{recipe}_loss": loss for recipe, loss in losses.items()})
if parameters == {"seed": 0, "steps": 30000}:
    assert losses["fast"] < 1e-6 and losses["paper"] < 1e-2
table(
    ["Live run", "Last loss", f"RLG (the cap is {live['fast'].generalisation.eval_digits})"],
    ([recipe, f"{losses[recipe]:.0e}", run.generalisation.robust] for recipe, run in live.items()),
)

# %% [markdown]
# ## Bringing the state to rest
#
# To cross a long number, the agent may read one symbol hundreds of times. If $A$ is that symbol's matrix, $k$
# reads take the state $h$ to $A^k h$. The expert's state stops changing after a few reads. A network's may go on
# drifting, too slowly to matter on five digits, so the loss does not stop it. This penalty does, and it needs no
# trace. It is 0 if, after eight reads, a ninth changes no state:
#
# $$P(A) = \log\big(1 + \lVert A^9 - A^8 \rVert_F^2\big).$$


# %%
def penalty(A):
    power = torch.linalg.matrix_power(A, 8)
    return (power @ A - power).square().sum().log1p()


matrices = {
    "moves on once, then stays": torch.tensor([[0.0, 0], [1, 1]]),
    "grows by 1% a read": torch.tensor([[0.0, 0], [1, 1.01]]),
    "counts the reads": torch.tensor([[1.0, 0], [1, 1]]),
}
assert all(penalty(A) == unrest(A) for A in matrices.values())  # the library's own
table(
    ["A state that", "Size after 5 reads", "After 500", "Penalty"],
    (
        [name, *(f"{A.matrix_power(k)[1, 0]:.3g}" for k in (5, 500)), f"{penalty(A):.2g}"]
        for name, A in matrices.items()
    ),
)

# %% [markdown]
# The recipe `settled` is `long`, and then a third as many steps again, from a sixth of the peak rate. Each of those
# steps adds $3 \times 10^{-5} P(A)$ to the loss, for one symbol's $A$. The penalty comes last because, on a network that
# does not yet fit its traces, it wears away the loops that traces seldom show. It does not suit an agent that must
# count along a run of one symbol, as one that finds a parity does.
#
# ## The recorded table
#
# [PLG](../book/glossary.md#plg) is the length reached with no mistake on random inputs, and RLG on repeated digits too, by
# **the networks as they came out of training**. The last column scores the [crystallised table](07_exactness.ipynb), and not the network: it
# counts the seeds whose table was proved at every length. Semicolons separate seeds, and *refuted* means that
# the table was seen to fail.
#
# - Lengths are tested at 1 to 6, 8, 10, 15, 20, 30, 40, 60, 80, 120, 180, 250, 400, 600, 1,000,
#   2,000 and 5,000 digits. `≥` marks a figure that only hit its test's cap.
# - Settings were tuned, and the shipped networks chosen, on validation inputs. Their random operands
#   differ from the test's. The repeated-digit operands cannot differ, and are common to both.
# - Every seed is shown, but for the nine that tuned `long` on `mult2`. `settled` was chosen while looking at its three seeds, so they
#   are no fair test of it. CPU time is the median for training, on one thread.
# - The first two rows are quoted from the papers. The follow-up's nine settings are three warm-ups by three
#   numbers of steps.
# - On `mult10` the recipe `paper` had **an eighth of its steps**, with its schedule fitted to them, so that
#   row is no test of the paper's figure. `--profile paper` gives it all the steps.

# %% tags=["hide-input"]
results.results_table("add2", "add10", "mult2", "mult10")

# %% tags=["remove-input"]
cycled = results.recorded("results", "mult2", "long").outcomes
once = [run for run in cycled if run["losses"][-1][0] == run["settings"]["steps"]]
Text(f"On `mult2`, {len(once)} of the {len(cycled)} long runs needed the schedule only once.")

# %% tags=["remove-input"]
longer, control = (results.recorded("results", "mult10", job) for job in ("longer", "unpenalised"))
Text(
    "On `mult10`, the gain of `settled` comes from its penalty. Without it, but with the same last phase, seed 0 has "
    f"an RLG of {results.each_seed(control)} and a PLG of {results.each_seed(control, 'probabilistic')}. "
    "With `long` and twice its steps, it has an RLG of "
    f"{results.each_seed(longer)} and a PLG of {results.each_seed(longer, 'probabilistic')}, after "
    f"{results.cpu_time(longer, 'training')} of training. Each of these two controls has that one seed."
)

# %% tags=["remove-input"]
Text(
    "Regenerate these with `dfst reproduce results --profile full` and, for the fast rows, "
    f"`dfst reproduce exactness --profile full`. Recorded on {results.hardware('results')}, "
    "with two or three jobs at a time. The processors differ in speed, so times compare only roughly."
)

# %% [markdown]
# `authors` matches the paper in binary with some seeds, but falls well short in decimal. There its rate falls from the first step, and is
# probably too low too soon; we know that code's schedule only in outline. Its one run on `mult10` also diverged early, and so had half the rate.
#
# The paper's Figures 2 to 5 plot length against training. These are ours, on validation inputs and
# under lower caps, with a line for each seed. On decimal addition the paper's recipe gets there
# sooner than our long one. A line of ours that falls back late is a schedule that starts again.

# %% tags=["hide-input"]
results.plot_curves("add2", "add10", "mult2", "mult10").captioned(
    "The length reached against training, for each task, recipe and seed. A line that rises "
    "further to the left needed less training."
)

# %% [markdown]
# ## Where the speed comes from
#
# The first row is the fast recipe on decimal addition. Each other row changes it, and keeps its
# number of steps (`dfst reproduce ablation --profile full`). *Hold* is our schedule, which holds the peak rate before it decays.

# %% tags=["hide-input"]
results.ablation_table()

# %% [markdown]
# Most of the gain comes from the optimiser, and the rest from a high rate. With SOAP, the schedule and the
# momentum hardly matter. Every variant's table is proved, even where the network fails within
# ten digits.
# At 225 traces the random sampler shows every rule too, and does nearly as well.
#
# ## How few traces will do
#
# The curated sampler puts first the few inputs that cover every rule, and the random one the
# one-digit pairs. A smaller set is the start of a larger one.

# %% tags=["hide-input"]
results.traces_table()

# %% [markdown]
# Curating pays when traces are few. The random sampler spends its first traces on one-digit pairs,
# and then needs more to meet each rule in a longer sum. A proof takes fewer traces than a long reach
# does.
#
# **Takeaway.** On addition the paper's own recipe gives the paper's result in about a minute, though not from every seed.
# Our recipes reach long inputs in fewer steps, and a proof needs fewer still.
#
# **Exercise.** The loss measures only inputs of up to three digits. Among the recorded fast runs on
# binary addition, does a lower last loss mean a longer reach?

# %% [markdown]
# <details><summary>Solution</summary>
#
# No. The runs that fall short of the cap have losses like those of the runs that reach it.
#
# </details>

# %% tags=["hide-cell"] jupyter={"source_hidden": true, "outputs_hidden": true}
runs = results.recorded("exactness", "add2", "fast").outcomes
for loss, length in sorted((run["losses"][-1][1], run["test"]["robust"]) for run in runs):
    print(f"loss {loss:.0e}: RLG {'≥' * (length == runs[0]['test']['eval_digits'])}{length:,}")
