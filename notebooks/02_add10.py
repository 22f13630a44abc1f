# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Decimal addition
#
# **Question.** In base ten the expert has 201 rules, and most of them fire rarely. Are 225 short
# traces enough?
#
# *Needs: [binary addition](01_add2.ipynb). Runs in about half a minute.*
#
# To run it with other settings:
# `papermill notebooks/02_add10.ipynb out.ipynb -p seed 3 -p steps 5000`.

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
from dfst_lib import play, solve

parameters = read_parameters(globals())

# %% [markdown]
# ## The experiment
#
# A rule that no trace shows cannot be learned, so our training set is **curated**. It starts with a
# few sums that between them fire every rule, then adds the one-digit sums and the full-length sums
# of repeated digits. Choosing them uses the expert, and the repeated digits are a family that the
# RLG test also draws on. [The results](05_results.ipynb) compare it with plain random sampling.

# %%
run = training.train_live("add10", parameters)
print(training.settings_line(run))
training.describe_run(run)

# %%
training.plot_run(run)

# %%
print(training.try_problem(run, "9" * 10 + "+1"))
if training.is_default(parameters):
    assert run.wrong_steps == 0 and run.generalisation.robust >= 10
play(run.model, "96875+3129")

# %% [markdown]
# Training ends by reading a table out of the network, and [proving](07_exactness.ipynb) it. The
# shipped `add10-exact` was made in that way, and has no horizon.

# %%
answer = solve("9" * 10_000 + "+1", model="add10-exact")
print(f"{answer[:12]}… has {len(answer):,} digits")
assert answer == "1" + "0" * 10_000

# %% [markdown]
# ## The recorded study
#
# Each seed below ran to the end, and was then tested at growing lengths.
# `≥` marks a length that only hit the test's cap. [The results](05_results.ipynb) give the method.

# %% tags=["hide-input"]
results.results_table("add10")

# %% tags=["hide-input"]
results.plot_curves("add10")

# %% tags=["remove-input"]
Text(
    f"**Takeaway.** {len(run.data.traces):,} traces showed {run.data.coverage}, and took the live "
    f"network to {run.generalisation.robust:,} digits. Six times the rules of binary addition take "
    "about ten times the traces, and the same method."
)

# %% [markdown]
# **Exercise.** Draw all 225 sums at random, with no one-digit sums put first. Which rules do you
# expect them to miss?

# %% tags=["hide-cell"]
import numpy as np

from dfst_lib.learn.data import watch

task = run.model.task
for rng in map(np.random.default_rng, range(3)):
    coverage = watch(task.table, [task.sample_up_to(rng, 3) for _ in range(225)]).coverage
    print(f"{coverage}; missing (state, symbol): {coverage.describe_missing()}")
