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
# **Question.** A network of 1,020 parameters watches twenty sums of at most three bits. How long a
# sum can it then do?
#
# *Needs: [grid agents](00_grid_agents.ipynb). Runs in about twenty seconds.*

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
from dfst_book import results, training
from dfst_book.page import Text
from dfst_book.parameters import read_parameters
from dfst_lib import play, train

parameters = read_parameters(globals())

# %% [markdown]
# ## The experiment
#
# The network reads what the expert read, and its scores are fitted to the expert's actions by mean
# squared error. Two figures then say how far it generalises. Both count an input as right only if
# *every* action matches the expert's.
#
# - **Probabilistic length generalisation** (PLG) is the longest tested length up to which ten random
#   pairs of operands of each length are all right.
# - **Robust length generalisation** (RLG) also asks for every pair of operands that each repeat one
#   digit, such as `111…1+111…1`. These make the longest carries, and drive one matrix hardest.

# %%
run = training.train_live("add2", parameters, eval_digits=1000)
print(training.settings_line(run))
training.describe_run(run)

# %%
training.plot_run(run)

# %% [markdown]
# The loss stays noisy while the learning rate is held, then falls with the rate, and the length
# reached rises. Here the network runs alone, on operands longer than any it saw.

# %%
print(training.try_problem(run, "1" * 8 + "+1"))
if training.is_default(parameters):
    assert run.wrong_steps == 0 and run.generalisation.robust >= 8
play(run.model, "101101+110111")

# %% [markdown]
# ## The recorded study
#
# Each seed below ran to the end, and was then tested at growing lengths.
# `≥` marks a length that only hit the test's cap. [The results](05_results.ipynb) give the method.

# %% tags=["hide-input"]
results.results_table("add2")

# %% tags=["hide-input"]
results.plot_curves("add2")

# %% tags=["remove-input"]
Text(
    f"**Takeaway.** Trained on at most {run.config.max_digits} bits, the live network made no "
    f"mistake up to {run.generalisation.robust:,}. That is evidence, and no more: "
    "[a proof](07_exactness.ipynb) must cover every length."
)

# %% [markdown]
# **Exercise.** Train on one-bit sums alone. There are only four, and the network will fit them.
# Which rules can they not show, and at what length will it fail?

# %% tags=["hide-cell"]
tiny = train("add2", max_digits=1, steps=5000, prove=False)
print("never shown:", tiny.data.coverage.describe_missing())
print("RLG:", tiny.generalisation.robust)
