# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Decimal multiplication
#
# **Question.** The times table makes this expert large: 107 states and 1,035 rules, some of which
# fire once in many thousands of steps. Can the method keep up?
#
# *Needs: [binary multiplication](03_mult2.ipynb). Runs in about half a minute.*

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
from dfst_lib import load_model, play, solve

parameters = read_parameters(globals())

# %% [markdown]
# ## The experiment
#
# The `quick` profile really trains, but **too briefly to learn the task**: it shows only that the
# loss falls. With `-p steps 20000` it runs the whole fast recipe in about two minutes, and with
# `-p profile full` the long one.

# %%
run = training.train_live("mult10", parameters, steps=1500)
print(training.settings_line(run))
training.describe_run(run)

# %%
training.plot_run(run)

# %%
first, last = run.history["losses"][0][1], run.history["losses"][-1][1]
if training.is_default(parameters):
    assert last < 0.6 * first

# %% [markdown]
# ## The shipped models
#
# These come from recorded runs, not from the one above. `mult10` is a network as it was trained, and
# `mult10-exact` is a crystallised table.

# %%
shipped = load_model("mult10")
a, b = 3141592653, 2718281828
print(f"{a} x {b} = {solve(f'{a}x{b}', model=shipped)}")
assert solve(f"{a}x{b}", model=shipped) == str(a * b)
assert solve(f"{7**900}x{3**1500}", model="mult10-exact") == str(7**900 * 3**1500)
play(shipped, "987x65")

# %% [markdown]
# ## The recorded study
#
# Each seed below ran to the end, and was then tested at growing lengths.
# `≥` marks a length that only hit the test's cap. [The results](05_results.ipynb) give the method.

# %% tags=["hide-input"]
results.results_table("mult10")

# %% tags=["hide-input"]
results.plot_curves("mult10")

# %% tags=["remove-input"]
Text(
    f"**Takeaway.** The shipped network is right up to {shipped.tested_digits:,} digits, the "
    "shortest reach of the four tasks. A rare rule adds almost nothing to the loss, so it is the "
    "last to settle, and a long operand repeats its small error. Crystallising needs only the "
    "right argmax, which comes far sooner."
)

# %% [markdown]
# **Exercise.** Which rules are the rarest in a thousand random products, and how much rarer are they
# than the commonest?

# %% tags=["hide-cell"]
from collections import Counter

import numpy as np

from dfst_lib.grid.reference import cells_of, rules_fired

task, rng = shipped.task, np.random.default_rng(0)
products = [task.sample_up_to(rng, 5) for _ in range(1000)]
counts = Counter(rule for text in products for rule in rules_fired(task.table, cells_of(text)))
ranked = sorted(task.table.rows, key=counts.__getitem__)
for rule in (*ranked[:3], ranked[-1]):
    print(f"{counts[rule]:>5} times: in state {rule.state!r}, reading {rule.read}")
