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
# **Question.** When an algorithm has a thousand rules, does the network learn the rare ones less well?
#
# **Answer.** Hardly: a rule that seldom fires ends up with nearly as small an error as a common one. Training takes far longer than
# for addition, and the network then multiplies numbers of hundreds of digits.
#
# This is the paper's largest task. The [expert](../book/glossary.md#expert) has the same three phases as in binary. But while it multiplies a row, its
# state must hold the digit that it multiplies by and the carry. That takes 107 states and 1,035 rules. The paper trains a
# [DFST](../book/glossary.md#dfst) of [width](../book/glossary.md#width) 108 on 10,000 products of up to five digits, for three million updates. It sees no
# mistake up to 180 digits, the shortest reach of its four tasks.
#
# *You need [binary multiplication](03_mult2.ipynb). It runs in about half a minute.*

# %% [markdown]
# ## Try it
#
# A trained network comes with the library. Give it two numbers, and watch it work. `λ` is an empty cell.
#
# <div class="try-it" data-tasks="mult10">
# In the built book, it runs here. In a notebook, run <code>play("mult10", "987x65")</code> after the imports below.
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
from collections import defaultdict

import numpy as np
import torch
from torch.nn.functional import one_hot

from dfst_book import page, results, training
from dfst_book.parameters import read_parameters
from dfst_lib import get_task, load_model, play, solve, train
from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.kernels.fused_autograd import fused_scores
from dfst_lib.learn.data import expert_traces
from dfst_lib.learn.gradients import action_loss

parameters = read_parameters(globals())
task = get_task("mult10")

# %% [markdown]
# ## A short run
#
# By default this notebook trains for 1,500 steps, which is **too few to learn the task**. It gives us a
# half-trained network to look at, whose [RLG](../book/glossary.md#rlg), the longest length with no mistake, is still 0. Set the parameter `steps` to 20000
# for the whole `fast` [recipe](../book/glossary.md#recipe), which takes about two minutes. The `profile` `full` runs the `long` one, in about an hour, and
# the `recipe` `settled` reaches furthest.

# %%
run = train(task, **training.options(parameters, steps=1500))
print(training.settings_line(run))
if training.is_default(parameters):
    assert run.history["losses"][-1][1] < 0.6 * run.history["losses"][0][1]
training.report(run, parameters)

# %% tags=["hide-input"]
training.plot_run(run).captioned(
    f"The live run, drawn as for binary addition. Its RLG ends at {training.reach(run)}."
)

# %% [markdown]
# ## A finished network
#
# Two models from recorded runs come with the library. `mult10` is a network as training left it, and
# `mult10-exact` is a table that was [crystallised](../book/glossary.md#crystallise) from a network, and proved.

# %%
shipped = load_model("mult10")
a, b = 3141592653, 2718281828
print(f"{a} x {b} = {solve(f'{a}x{b}', model=shipped)}")
assert solve(f"{a}x{b}", model=shipped) == str(a * b)
assert solve(f"{7**900}x{3**1500}", model="mult10-exact") == str(7**900 * 3**1500)
play(shipped, "987x65")

# %% [markdown]
# ## The loss, rule by rule
#
# The loss is a mean over steps, and at each step the expert used one rule. Let $f_r$ be the share of the steps
# that use rule $r$, and $\ell_r$ the mean squared error on those steps. Then
#
# $$L = \sum_r f_r \, \ell_r.$$
#
# A rule that fires once in 100,000 steps can be quite wrong, and add almost nothing to $L$ or to its gradient. We
# measure $f_r$ and $\ell_r$ on 500 random products. The expert's rules only sort the steps; no network sees them.


# %%
@torch.no_grad()
def loss_by_rule(network, products):
    """For each rule that fires: its share of the steps, and the mean error on them."""
    symbols, errors = network.symbols, defaultdict(list)
    for text in products:
        rules = list(rules_fired(task.table, cells_of(text)))
        reads = torch.tensor([[symbols.index(rule.read) for rule in rules]])
        writes = torch.tensor([symbols.index(rule.write) for rule in rules])
        moves = torch.tensor(["UDLRS".index(rule.move) for rule in rules])
        scores = torch.cat(fused_scores(network, reads), dim=-1)[0]
        targets = torch.cat([one_hot(writes, len(symbols)), one_hot(moves, 5)], dim=-1)
        for rule, error in zip(rules, (scores - targets).square().mean(-1).tolist(), strict=True):
            errors[rule].append(error)
    total = sum(map(len, errors.values()))
    return [(len(found) / total, np.mean(found)) for found in errors.values()]


rng = np.random.default_rng(0)
products = [task.sample_up_to(rng, 5) for _ in range(500)]
networks = {"the live network": run.model.network, "the finished network": shipped.network}
by_rule = {name: loss_by_rule(network, products) for name, network in networks.items()}

# %% [markdown]
# The terms add up to the loss that the library trains on.

# %%
(reads, writes, moves), lengths = expert_traces(task.table, products).padded(np.arange(500))
with torch.no_grad():
    scores = torch.cat(fused_scores(run.model.network, reads, lengths), dim=-1)
whole = action_loss(scores, writes, moves, lengths).item()
parts = sum(share * error for share, error in by_rule["the live network"])
np.testing.assert_allclose(parts, whole, rtol=1e-3)
print("the rules' terms add up to the loss")

# %% tags=["hide-input"]
ratios = (f"{training.rare_to_common(rules):,.1f} for {name}" for name, rules in by_rule.items())
training.plot_rule_errors(by_rule).captioned(
    "Each dot is one of the expert's rules, with the rare ones on the left. The median error of the "
    f"rarest tenth, as a multiple of the commonest tenth's, is {' and '.join(ratios)}."
)

# %% [markdown]
# Both bands are nearly flat: a rare rule is learned almost as well as a common one, though the loss hardly sees
# it. The network needs that. A product of two 100-digit numbers uses the times table 10,000 times, so it is
# almost sure to meet even the rarest rule.
#
# ## The paper's result, and ours
#
# Each row is a way of training, or [recipe](../book/glossary.md#recipe), and *Steps* counts its updates. Semicolons separate [seeds](../book/glossary.md#seed).
# [PLG](../book/glossary.md#plg) is the longest length at which random products were all right, and [RLG](../book/glossary.md#rlg) also asks for products of repeated
# digits. `≥` marks a test that reached its [cap](../book/glossary.md#cap) with no mistake. Both are lengths of the networks; the last column
# counts the seeds whose table of rules was proved right at every length.
#
# The recipe of the authors' code had all the paper's steps. The paper's own had only an eighth, so its row does not
# test the paper's figure. [The results](05_results.ipynb) describe each recipe.

# %% tags=["hide-input"]
results.results_table("mult10")

# %% tags=["hide-input"]
results.plot_curves("mult10").captioned(
    "The recorded runs, a line for each seed, drawn as for binary addition."
)

# %% tags=["remove-input"]
fast = results.recorded("exactness", "mult10", "fast")
long, settled = (results.recorded("results", "mult10", name) for name in ("long", "settled"))
page.Text(
    f"**Takeaway.** After {run.steps:,} steps the live network {training.verdict(run)}. "
    "In the recorded runs, the `long` recipe reached "
    f"{results.span(o['test']['robust'] for o in long.outcomes)} digits. `settled` reached "
    f"{results.typical_reach(settled)}, but those are the seeds that it was tuned with. "
    f"The `fast` one reached only {results.span(o['test']['robust'] for o in fast.outcomes)}, yet "
    f"{results.share_proved(fast)} of its tables were proved at every length: a table is read "
    "from short runs, where the network is right, and it cannot drift."
)

# %% [markdown]
# **Exercise.** The paper takes 10,000 products. Would 1,000 random ones show every rule?

# %% [markdown]
# <details><summary>Solution</summary>
#
# These do, but 300 would not. The rarest rules multiply by a large digit while they hold one particular carry,
# which only one or two digits in the column before can produce.
#
# </details>

# %% tags=["hide-cell"] jupyter={"source_hidden": true, "outputs_hidden": true}
rng = np.random.default_rng(0)
products = [task.sample_up_to(rng, 5) for _ in range(3000)]
for count in (100, 300, 1000, 3000):
    print(f"{count:>5,} products show {expert_traces(task.table, products[:count]).coverage}")
