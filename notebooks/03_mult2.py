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
# **Question.** Multiplication uses the whole plane, and takes some fifteen steps for each pair of
# digits. Does the same linear network keep its place through so long a run?
#
# *Needs: [binary addition](01_add2.ipynb). Runs in about half a minute.*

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
from dfst_lib import play, trace_table

parameters = read_parameters(globals())

# %% [markdown]
# ## The experiment
#
# The expert multiplies as on paper, in three phases.
#
# 1. **Copy.** It repeats the problem on each row below, one column to the left and one digit shorter.
# 2. **Multiply.** From the bottom up, it replaces each row by its first operand times its last digit.
# 3. **Sum.** From the top down, it adds each row into the next.
#
# Nothing tells the network which phase it is in. It has to carry that in its state.

# %%
run = training.train_live("mult2", parameters)
print(training.settings_line(run))
training.describe_run(run)

# %%
training.plot_run(run)

# %%
print(training.try_problem(run, "1111111111x1111111111"))
if training.is_default(parameters):
    assert run.wrong_steps == 0 and run.generalisation.robust >= 10
play(run.model, "1011x110")

# %% [markdown]
# ## The recorded study
#
# Each seed below ran to the end, and was then tested at growing lengths.
# `≥` marks a length that only hit the test's cap. [The results](05_results.ipynb) give the method.

# %% tags=["hide-input"]
results.results_table("mult2")

# %% tags=["hide-input"]
results.plot_curves("mult2")

# %% tags=["remove-input"]
Text(
    f"**Takeaway.** The live network saw at most {run.config.max_digits} bits an operand, and is "
    f"right up to {run.generalisation.robust:,}. It needed no change for a second dimension: the "
    "grid holds the geometry, and the network only has to be a finite transducer."
)

# %% [markdown]
# **Exercise.** The RLG counts digits, but errors build up by the step. How many steps must the
# network get right in a row on two 100-bit operands, and how long was its longest training trace?

# %% tags=["hide-cell"]
expert = run.model.task.table
for bits in (5, 100):
    print(f"{bits} bits: {trace_table(expert, '1' * bits + 'x' + '1' * bits).steps:,} steps")
