# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Baselines
#
# **Question.** Does the paper's network handle long numbers because it is shown every step, or because of how it is built?
#
# **Answer.** Being shown every step is not enough: ordinary recurrent networks that see the same steps still fail on long
# numbers. A learner must also keep a few states well apart, which a classical method with no network can often do too.
#
# The paper sets its [DFST](../book/glossary.md#dfst) beside the Neural GPU and Transformers, which learn from answers alone, need far more
# examples, and fail on long numbers. But a DFST has two advantages at once: it sees [traces](../book/glossary.md#trace), and it has
# a small, simple state. This chapter separates the two, by giving the same traces to other learners.
#
# *You need [the proof](07_exactness.ipynb), and the `studies` extra. It runs in under a minute.*

# %% tags=["parameters"]
profile = "quick"
seed = 0
learners = "dfst, crystal, gru, rpni, two-pass, neural-gpu, transformer"
eval_digits = 40

# %%
from tempfile import TemporaryDirectory

from IPython.display import display

from dfst_book.baselines import live, report
from dfst_book.page import Text, keep_results, picture, source
from dfst_book.parameters import read_parameters
from dfst_lib import compare, plot_accuracy, train
from dfst_lib.model.recurrent import GRU, RNN
from dfst_studies.baselines.scoring import RANDOM_INPUTS, reached

parameters = read_parameters(globals(), "profile seed eval_digits", own="learners")

# %% [markdown]
# ## The rivals
#
# | Name | Sees | Is |
# | --- | --- | --- |
# | `neural-gpu` | answers | a convolutional GRU (gated recurrent unit), applied once for each cell of the input |
# | `transformer` | answers | a decoder that writes the sum, lowest digit first |
# | `scratchpad` | worked columns | the same, but it first writes each column's digits, result and carry |
# | `rnn`, `gru` | traces | a plain recurrent neural network (RNN), or a GRU, in the DFST's place |
# | `softmax` | traces | a DFST whose next state is $\mathrm{softmax}(A[x]\,h)$ |
# | `rpni` | traces | state merging: take the first merge that no trace contradicts |
# | `edsm` | traces | the same, but take the merge with the most evidence |
# | `two-pass` | traces | EDSM, and then a second pass: the greedy merging that ends crystallisation |
#
# Beside them stand `dfst`, the network as the `fast` recipe trains it, and `crystal`, its table.
# With a given seed, all that see traces see the very same ones.
#
# *State merging* starts with a state for each prefix of a trace. It joins two states, and then their next
# states, if no trace contradicts the result. RPNI (regular positive and negative inference) and EDSM
# (evidence-driven state merging) are its classical forms, and we run them by the AALpy library. A merge's
# *evidence* is the number of states that it removes or, by another setting, the number of the traces' steps
# that pass through them.
#
# Everyone takes the same test, that of `dfst compare`. At each length it has the same random inputs and, scored separately, every pair
# of operands that each repeat one digit. A table or a Neural GPU is right if its answer is. A
# Transformer must write its whole output exactly, and a network on the grid must take the expert's
# every step, which is stricter.
#
# The recurrent rivals, `rnn`, `gru` and `softmax`, are ordinary [controllers](../book/glossary.md#controller), and go
# through the same `train` as the DFST. The RNN's step is
# $h_{t+1} = \tanh(W h_t + b + E_{x_t})$, and the GRU adds two gates to it. Here is the RNN's step, and then the
# GRU's.

# %% tags=["hide-input"]
source(RNN.step, GRU.step)

# %% [markdown]
# ## Accuracy against length
#
# We train two seeds each of a DFST and a GRU on binary addition, briefly. `compare` then tests them on the same random sums,
# at each length. [The manual](../book/comparing.md) shows how to do this with networks of your own.

# %%
with TemporaryDirectory() as folder:
    networks = [
        train("add2", f"{folder}/{name}{n}", controller=name, steps=steps, seed=n, prove=False)
        for name, steps in (("linear", 8000), ("gru", 500))
        for n in (seed, seed + 1)
    ]
    scores = compare(networks, eval_digits)
print(*scores.columns)

# %% tags=["hide-input"]
with picture("Accuracy against length, for two DFSTs and two GRUs.", height=3.6) as drawn:
    plot_accuracy(scores, drawn.axes[0]).set_xlabel("bits in each operand")
drawn.captioned(
    "The share of sums on which a live network takes the expert's every step. A thick line is the "
    "mean of two seeds, and its band is the mean of their 95% intervals. A thin line is one seed."
)

# %% [markdown]
# ## A live race
#
# Now the other rivals join in, still on binary addition. The quick profile gives the rival networks only a few seconds, which is too little for the
# Neural GPU and the Transformer; `full` gives them the recorded study's settings.

# %%
runs = live.race(**parameters)
print(f"add2, seed {seed}, tested up to {eval_digits} digits: {', '.join(runs)}")
if (profile, seed) == ("quick", 0):
    assert all(run["losses"][-1][1] < run["losses"][0][1] for run in runs.values() if run["losses"])
    assert all(runs[name]["verdict"] == "proved" for name in {"crystal", "two-pass"} & set(runs))
    if "dfst" in runs:
        assert reached(runs["dfst"]["curves"]["random"]) >= min(eval_digits // 2, 10)
keep_results(parameters, {name: reached(run["curves"]["random"]) for name, run in runs.items()})
report.live_table(runs)

# %% [markdown]
# *Right* is the accuracy at the training length. *Random* and *Repeated* are the longest lengths up
# to which every test input of that kind was right.
#
# ## The recorded study
#
# Three seeds of each (`dfst reproduce baselines --profile full`). A failure on long inputs means
# nothing if the short ones were never learned. So a Neural GPU or Transformer that gets under 99% of
# sums right at its training length starts again with twice the steps. Here is each network's worst
# seed, on validation inputs, with its training length:

# %% tags=["hide-input"]
study = report.Recorded()
report.gate_table(study)

# %% [markdown]
# On multiplication the Neural GPU trains on every pair of up to five bits, and one seed still stays
# under 99% of them, so we do not count its failures there. Every recurrent rival fits all of its traces;
# what it misses at three digits are sums that it has not seen.

# %% tags=["hide-input"]
report.accuracy_plot(study).captioned(
    "The share of random problems that are right, against their length. A dot marks the training "
    "length. As above, a thick line is the mean over the seeds, of which there are now three, so a "
    "plateau at a third is one seed that never errs."
)

# %% [markdown]
# The same, on repeated digits:

# %% tags=["hide-input", "hide-output"]
report.accuracy_plot(study, "repeated").captioned(
    "As above, for operands that each repeat one digit."
)

# %% [markdown]
# *Samples* are distinct training inputs. *Size* counts weights, or a table's rules. *CPU* is the
# median time to learn, on one thread. The lengths reached are given for each seed, unless all agree;
# `≥` marks the longest that we tested, and 0 a mistake at three digits, the shortest. Up to the
# training length, test inputs may also be training inputs, and a network can pass at that length yet
# miss a shorter sum.

# %% tags=["hide-input"]
tasks = ("add2", "add10", "mult2")
display(*(report.summary_table(study, task) for task in tasks))

# %% [markdown]
# ## Does a classical learner match us?
#
# State merging ends in an agent table, so it can face the same proof as a [crystallised](../book/glossary.md#crystallise) DFST.

# %% tags=["hide-input"]
report.proof_table(study)

# %% tags=["remove-input"]
seeds = sum(len(study.jobs(task, "two-pass")) for task in tasks)
proved = {
    name: sum(run["verdict"] == "proved" for task in tasks for run in study.runs(task, name))
    for name in ("crystal", "two-pass", "edsm", "rpni")
}
perfect = sum(
    all(reached(rows) == job["config"]["cap"] for rows in job["outcome"]["curves"].values())
    for task in tasks
    for job in study.jobs(task, "two-pass")
)
Text(
    f"**Nearly. With no network at all, two-pass merging passes every test in {perfect} of {seeds} "
    f"runs, and is proved in {proved['two-pass']}.** The crystallised DFST is proved in {proved['crystal']}. "
    f"AALpy alone is not enough: EDSM is proved in {proved['edsm']}, and RPNI in {proved['rpni']}."
)

# %% [markdown]
# On binary addition it matches us, in a fraction of the time. On decimal addition it is less
# reliable, and on multiplication its tables are never seen to fail, but block the proof. Two passes
# is our own combination, with a threshold tuned for each task. We did not try it on `mult10`.
#
# The proof also sees what the test cannot. Some of RPNI's tables for `add2` pass every test above, and
# are refuted: the test's operands are equally long, and those tables fail when they are not.

# %% [markdown]
# ## How hard we tried
#
# Each setting below was trained on seeds of its own, and scored by its accuracy on random
# *validation* inputs, averaged over the lengths up to 120. The best went on to the test. Every trial
# is a record in `results/baselines/`. *Jitter* is noise on a controller's state in training, which
# forces it to keep its states apart. `order` says which states merging tries first (those of the `shortest`
# prefixes, or the `busiest`, which most steps pass through), `least` how much
# evidence a merge needs, and `samples` how many inputs are drawn, some of them twice.

# %% tags=["hide-input"]
report.tuning_table(study)

# %% tags=["remove-input"]
from dfst_studies.baselines.learners import NETWORKS

minutes = [(job["config"]["learner"], job["cpu_seconds"] / 60) for job in study.records]
Text(
    f"The whole study took {sum(time for _, time in minutes):.0f} CPU-minutes, "
    f"{sum(time for name, time in minutes if name in NETWORKS):.0f} of them on the rival networks. Each length has "
    f"{RANDOM_INPUTS} random inputs."
)

# %% [markdown]
# **Read the rival networks' lengths as lower bounds.** They are small, trained for seconds to minutes,
# and tuned on one or two seeds; the DFST's recipe had more care. The Neural GPU's and the Transformers'
# own papers train for much longer, on longer inputs, and report far greater lengths.
#
# - Our Neural GPU has its paper's three aids: short inputs first, noise on the gradient, and several copies of
#   the weights that are slowly pulled together. It also has two later changes by Freivalds and Liepins: gates
#   that shift part of the state sideways, and piecewise linear activations. `--profile paper` has one without
#   those two changes, at 20 bits, for `--device cuda`. It is not recorded.
# - *Coupled* positions give the digits of one column one position, and mark each token's role. That
#   builds the alignment of the digits in. They learn `reach` columns, and can add nothing longer. Plain
#   *rotary* positions got one trial, with a second layer, and lost it.
# - The networks train with the Muon optimiser unless the table says otherwise. All training sets include the
#   repeated-digit pairs of the training length.

# %% [markdown]
# ## The paper's claims
#
# [The verdict page](../book/claims.md) states the rule behind each verdict.

# %% tags=["hide-input"]
from dfst_book.baselines.claims import claims
from dfst_book.claims import claims_table

claims_table(claims(study))

# %% [markdown]
# **Takeaway.** In the recorded study, traces alone were not enough: our RNNs and GRUs fit every one, and still lose their way
# on longer inputs. A learner also needs few, well-separated states. The softmax DFST has them built in, and
# with tuning some of its seeds pass every test; on multiplication it reaches further than our `fast`
# DFST. With a further term in its loss, [its weights can be proved](14_weights.ipynb). A linear DFST is one
# way to find an exact table, and careful state merging, with no gradients, is another.
#
# **Exercise.** Two-pass merging has a threshold, `least`: a state stays apart unless some merge has
# that much evidence. Vary it on `add2`, with and without the second pass. Why does caution alone not
# help?

# %% [markdown]
# <details><summary>Solution</summary>
#
# An early wrong merge is never undone. Caution avoids it, but leaves rarely seen states apart, each with rules
# missing. The second pass places them once the states that were seen often are known.
#
# </details>

# %% tags=["hide-cell"] jupyter={"source_hidden": true, "outputs_hidden": true}
from dfst_lib import get_task
from dfst_lib.exact.prove import prove_table
from dfst_studies.baselines import automata

for least in (0, 10):
    for tidy in (False, True):
        chosen = automata.Settings("states", "shortest", least, tidy)
        found = automata.learn(get_task("add2"), chosen, seed=0).table
        verdict = prove_table(found, get_task("add2")).verdict
        print(f"least {least}, second pass {tidy}: {len(found.states)} states, {verdict}")
