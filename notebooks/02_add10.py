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
# **Question.** Which few sums must a network watch, to learn addition in base ten?
#
# **Answer.** Sums that between them use every rule of the agent that it watches, as a rule that is never shown cannot be learned.
# A few dozen chosen sums show them all, while a few hundred random ones mostly miss some.
#
# The method is the same as in binary, but the [expert](../book/glossary.md#expert) has 201 rules where it had 33, as it needs one for each pair of digits
# that it adds. The paper trains a [DFST](../book/glossary.md#dfst) of [width](../book/glossary.md#width) 20 on the [traces](../book/glossary.md#trace) of 225 sums of up to three digits, and
# sees no mistake up to 2,450 digits.
#
# *You need [binary addition](01_add2.ipynb). It runs in about half a minute. To run it with other settings:*
# `papermill notebooks/02_add10.ipynb out.ipynb -p seed 3 -p steps 5000`.

# %% [markdown]
# ## Try it
#
# A trained network comes with the library. Give it two numbers, and watch it work. `λ` is an empty cell.
#
# <div class="try-it" data-tasks="add10">
# In the built book, it runs here. In a notebook, run <code>play("add10", "85+47")</code> after the imports below.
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

from dfst_book import results, training
from dfst_book.page import Text
from dfst_book.parameters import read_parameters
from dfst_lib import get_task, play, solve, train
from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.learn.data import covering_inputs

parameters = read_parameters(globals())
task = get_task("add10")

# %% [markdown]
# ## Sums that show every rule
#
# Let $R(s)$ be the set of rules that the expert uses on the sum $s$. We want a few sums whose sets
# together hold every rule. Finding the fewest is the *set cover* problem, which is hard, but a greedy
# choice does well. If $U$ holds the rules not yet shown, take the sum that shows the most of them:
#
# $$s^* = \arg\max_s \lvert R(s) \cap U \rvert.$$


# %%
def rules_used(text):
    return set(rules_fired(task.table, cells_of(text)))


def greedy_cover(candidates):
    shows = {text: rules_used(text) for text in candidates}
    unseen, chosen = set().union(*shows.values()), []
    while unseen:
        best = max(shows, key=lambda text: len(shows[text] & unseen))
        chosen.append(best)
        unseen -= shows[best]
    return chosen


rng = np.random.default_rng(0)
candidates = [task.sample_up_to(rng, 3) for _ in range(3000)]
cover = greedy_cover(candidates)
assert cover == covering_inputs(task.table, candidates)  # the library's choice
shown = set().union(*map(rules_used, cover))
print(f"{len(cover)} sums show {len(shown)} of {len(task.table.rows)} rules:", *cover[:4], "…")

# %% [markdown]
# Our training sets begin with such a cover, and we call them [curated](../book/glossary.md#curated). The rest of the 225 are drawn
# from the 100 sums of one-digit numbers and the 100 sums of repeated digits, such as `777+999`. A larger set
# goes on with random sums: each operand has a random length, and may have leading zeros.
#
# Curating gives us two advantages that the paper lacks. It looks at the expert's rules, which a trace does not
# show. And it trains on repeated digits, which our test also uses, though in far longer numbers.
# [The results](05_results.ipynb#how-few-traces-will-do) measure how much it matters.
#
# ## Training
#
# The network, the loss and the test are those of [the last chapter](01_add2.ipynb). The test's result is the [RLG](../book/glossary.md#rlg), or
# *robust length generalisation*: the longest numbers on which the network took the expert's every step.

# %%
run = train(task, **training.options(parameters))
print(training.settings_line(run))
training.report(run, parameters)

# %% tags=["hide-input"]
training.plot_run(run).captioned(
    f"The live run, drawn as for binary addition. Its RLG ends at {training.reach(run)}."
)

# %% [markdown]
# Here the network runs alone. The first sum carries through ten columns, and the second through all five.

# %%
print(training.try_problem(run, "9999999999+1"))
if training.is_default(parameters):
    assert run.wrong_steps == 0 and run.generalisation.robust >= 10
play(run.model, "96875+3129")

# %% [markdown]
# ## From a network to a table
#
# A trained network's state is only close to right, so on a long enough sum it drifts and makes a mistake.
# But its state vectors fall into a few tight groups. `train` ends by making each group one state of a
# [table](../book/glossary.md#table), which we call [crystallising](../book/glossary.md#crystallise), and by trying to prove that the table acts
# as the expert does. [A later chapter](07_exactness.ipynb) builds both steps. The table may have fewer states
# than the expert, as two states that never disagree on a real sum can be one.
#
# A table cannot drift. `add10-exact` comes with the library, and was made in this way from a recorded run.

# %%
answer = solve("9" * 10_000 + "+1", model="add10-exact")
print(f"{answer[:12]}… has {len(answer):,} digits")
assert answer == "1" + "0" * 10_000

# %% [markdown]
# ## The paper's result, and ours
#
# Each row is a way of training, or [recipe](../book/glossary.md#recipe), and *Steps* counts its updates. Semicolons separate [seeds](../book/glossary.md#seed).
# [PLG](../book/glossary.md#plg) is the longest length at which random sums were all right, and [RLG](../book/glossary.md#rlg) also asks for sums of repeated
# digits. `≥` marks a test that reached its [cap](../book/glossary.md#cap) with no mistake. Both are lengths of the networks; the last column
# counts the seeds whose table of rules was proved right at every length. [The results](05_results.ipynb) give the details.

# %% tags=["hide-input"]
results.results_table("add10")

# %% tags=["hide-input"]
results.plot_curves("add10").captioned(
    "The recorded runs, a line for each seed, drawn as for binary addition."
)

# %% tags=["remove-input"]
verdict = training.verdict(run)
lesson = f"Its {len(run.data.traces):,} traces showed {run.data.coverage}, and that was enough."
Text(
    f"**Takeaway.** The live network saw operands of at most {run.config.max_digits} digits, and "
    f"its RLG is {training.reach(run)}. It {verdict}. "
    + (lesson if verdict == training.GENERALISES else "")
)

# %% [markdown]
# **Exercise.** Draw all 225 sums at random. Which rules do you expect them to miss?

# %% [markdown]
# <details><summary>Solution</summary>
#
# The rules that walk along a number fire in nearly every sum. Each of the hundred rules that add one digit to
# another fires only when that very pair meets. 225 sums hold some 450 such meetings, so a given pair is missed
# with a chance of about $0.99^{450} \approx 1\%$, and most training sets lack a rule or two. Below,
# `add 7, reading 8` would be the rule that adds a fetched 7 to an 8.
#
# </details>

# %% tags=["hide-cell"] jupyter={"source_hidden": true, "outputs_hidden": true}
for rng in map(np.random.default_rng, range(3)):
    shown = set().union(*(rules_used(task.sample_up_to(rng, 3)) for _ in range(225)))
    missed = [rule for rule in task.table.rows if rule not in shown]
    print("missed:", "; ".join(f"{rule.state}, reading {rule.read}" for rule in missed))
