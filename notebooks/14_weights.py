# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Proving the network itself
#
# **Question.** Can the trained weights themselves be proved right at every length, with no table read out of them?
#
# **Answer.** Yes, if one line of the network changes, so that each step shrinks the errors in its state. The state then stays
# inside a few dozen small regions, and each of those can be checked.
#
# [The last chapter](07_exactness.ipynb) proved a [table](../book/glossary.md#table), but the weights of the [DFST](../book/glossary.md#dfst) were only tested, and
# they drift. The paper and its follow-up stop at a test too. The model and the proof here are ours, and the proof is of dense float32 weights,
# just as training left them.
#
# *You need [the proof for tables](07_exactness.ipynb). It runs in about half a minute.*

# %% tags=["parameters"]
seed = 0
task = "add10"  # for the live proof

# %%
import torch

from dfst_book import weights
from dfst_book.page import Text, keep_results
from dfst_book.parameters import read_parameters
from dfst_lib import check, get_task, load_model, solve, train
from dfst_lib.exact.grammar import WalkGrammar
from dfst_lib.exact.regions import find_regions

parameters = read_parameters(globals(), "seed task")

# %% [markdown]
# ## A state that is pulled back
#
# A linear state that must last through a long operand needs an eigenvalue of exactly 1. Any error in it
# adds up. The [softmax DFST](../book/glossary.md#softmax-dfst) keeps its state a probability distribution over its $d$ units:
#
# $$
# \begin{aligned}
# h_{t+1} &= \operatorname{softmax}(A_{x_t} h_t), \\
# \hat y_t &= B_{x_t} h_t, \\
# \hat m_t &= C_{x_t} h_t.
# \end{aligned}
# $$
#
# When one unit has nearly everything, the softmax's output hardly changes with its input. So a small error in
# $h_t$ becomes a
# smaller one in $h_{t+1}$.

# %%
network = load_model("add2-softmax").network
symbols, d = network.symbols, network.hidden
A, B, C = network.stacked().mT.split([d, len(symbols), 5], dim=1)  # each is [read, to, from]


def step(h, x):
    return (A[x] @ h).softmax(dim=0), B[x] @ h, C[x] @ h


h = torch.eye(d)[0]
ours, theirs = step(h, 3), network.step(h[None], torch.tensor([3]))
torch.testing.assert_close(ours, tuple(part[0] for part in theirs))
print("the step matches the library's")

# %% [markdown]
# To see the difference, feed each kind of network the digit 7 again and again, as when it crosses the number `777…7`. The
# expert stays in one state throughout, so a network's state should stand still. We scale the state to length 1, and plot its
# distance from where it was after the first 20 digits. A distance of 0 is no change, and 1.4 is a right angle.

# %% tags=["hide-input"]
shipped = {"linear": load_model("add10").network, "softmax": load_model("add10-softmax").network}
weights.plot_creep(shipped, "7").captioned(
    "Two trained decimal adders read a long run of 7s. The linear state keeps turning. The softmax state "
    "comes to rest; distances below 10⁻⁹ are drawn at that value."
)

# %% [markdown]
# The first state $h_0$ has everything on unit 0. $B$ and $C$ start at zero, and $A_x$ at $\log d$ times the
# identity, plus standard normal noise. The width $d$ is twice the expert's number of states, rounded up to a
# multiple of 16.
#
# It learns from [traces](../book/glossary.md#trace) alone, by AdamW on the cross-entropy of its two actions. The library
# stores a quarter of each weight, and trains that at a rate of 0.05. Two things push the states towards single
# units. Uniform noise of up to ±0.01 is added to each state, after the softmax. And in the second half of each
# cycle of training, the loss gains a *hardening* term, which is zero only when one unit has everything:
#
# $$L_\text{hard} = 0.02 \cdot \operatorname{mean}_t \left(1 - \lVert h_t \rVert^2\right).$$
#
# ## Regions in place of states
#
# A table has finitely many states, so the last proof could list them. A network has a continuum, so we
# list *regions*. A region is given by a vector $\ell$, its *floor*, and holds every distribution with
# $h \ge \ell$. The slack $1 - \sum_i \ell_i$ may lie on any unit, so the region is a simplex with the $d$
# corners
#
# $$v_k = \ell + \Big(1 - \sum_i \ell_i\Big)\, e_k.$$
#
# Two facts let us check a whole region at its corners.
#
# 1. **The scores are linear in $h$.** If the [expert](../book/glossary.md#expert)'s action wins at every corner, it wins
#    throughout.
# 2. **Each $\log \operatorname{softmax}(A h)_i$ is concave in $h$,** as it is a linear function less a
#    log-sum-exp. So it is least at a corner, and $\ell'_i = \min_k \operatorname{softmax}(A v_k)_i$ is a
#    floor for the next state.


# %%
def corners(floor):
    return floor + (1 - floor.sum()) * torch.eye(len(floor))


def always_wins(matrix, floor, choice):
    return bool(((corners(floor) @ matrix.T).argmax(dim=1) == choice).all())


def next_floor(matrix, floor):
    return (corners(floor) @ matrix.T).softmax(dim=1).amin(dim=0)


# %% tags=["hide-input"]
toy = torch.tensor([[0.0, 1.0, 1.5], [2.6, 0.5, 1.0], [0.2, 1.5, 0.0]])
floor = torch.tensor([0.6, 0.0, 0.0])
weights.plot_regions(toy, floor, next_floor(toy, floor)).captioned(
    "A made-up network with three units, whose states fill the large triangle. One step takes the blue "
    "region by unit 0 into the blue region by unit 1. A trained network's regions are far smaller."
)

# %% [markdown]
# ## The search
#
# As for a table, we follow every step that the [walk grammar](../book/glossary.md#walk-grammar) and the expert allow. A *node* is
# the expert's state, the grammar's position, and the units whose floor is above 0.1. Each node has one region.
# When a step lands outside it, we lower the floor to fit, and the node must be tried again. We lower it by a
# further thousandth, and drop entries under $10^{-4}$ to zero, so a floor can fall only finitely often. The
# regions *close* when every allowed step from one of them lands inside one of them.


# %%
def search(expert, grammar):
    start = (expert.start, 0, (0,))
    floors, queue = {start: torch.eye(d)[0]}, [start]
    for state, position, units in queue:
        floor = floors[state, position, units]
        for read, move, target in grammar.options(position):
            rule, x = expert.rules.get((state, read)), symbols.index(read)
            if rule is None or rule.move != move:
                continue  # the expert never takes this step
            writes = always_wins(B[x], floor, symbols.index(rule.write))
            if not (writes and always_wins(C[x], floor, "UDLRS".index(move))):
                return None  # the proof is blocked
            low = next_floor(A[x], floor)
            node = (rule.next_state, target, tuple((low > 0.1).nonzero()[:, 0].tolist()))
            if not rule.halts and not (floors.get(node, torch.ones(d)) <= low).all():
                floors[node] = floors.get(node, low).minimum(0.999 * low * (low > 1e-4))
                queue.append(node)
    return floors


add2 = get_task("add2")
grammar = WalkGrammar(add2.walk_grammar)
floors = search(add2.table, grammar)
assert floors.keys() == find_regions(network, add2.table, grammar).reached.keys()
print(f"{len(floors)} regions close, at the same nodes as the library's")

# %% [markdown]
# The first state lies in a region, and every allowed step leads from a region into a region with the
# expert's action. By induction the network acts as the expert on every input, however long.
#
# That argument is about real numbers, and the network runs in float32. So the library widens every bound
# by the most that rounding can do: in a product summed in any order, in the kernel's `exp`, and in a state
# that adds up to 1 only nearly. The floors are the [certificate](../book/glossary.md#certificate), with a hash of the weights. A
# separate checker does all the sums again in integers, and rounds each one in the direction that makes the
# proof harder.
#
# ## Live: from traces to a checked proof
#
# `train` runs cycles of 2,000 steps until the regions close. After every second cycle that fails, it
# draws new weights. The search only says when to stop: no gradient comes from it, or from the expert's
# states.
#
# Real runs leave the network free to take shortcuts. The adder reads the last digit, steps past it, and comes
# back to pick it up. A network may use the first reading and ignore the second. That is right on every grid,
# but not on every walk
# of the grammar, and it blocks the proof. `every_walk` takes such shortcuts away: it also shows what the
# expert does on random symbols, which we call [walks](../book/glossary.md#walk). The proof then needs no grammar at all.

# %%
run = train(task, seed=seed, controller="softmax", every_walk=True, eval_digits=5)
print(f"{task}, seed {seed}: width {run.config.hidden}, {run.data}")
keep_results(parameters, {"verdict": run.verdict.verdict, "steps": run.steps})
if parameters == {"seed": 0, "task": "add10"}:
    assert run.verdict.verdict == "proved"
checked = f" The checker says: *{check(run)}*." if run.verdict.certificate else ""
Text(f"After {run.steps:,} steps, the verdict is *{run.verdict.verdict}*.{checked}")

# %% [markdown]
# A proved network answers at any length. This is the shipped one, running as matrices.

# %%
answer = solve("9" * 1000 + "+1", model="add10-softmax")
assert answer == "1" + "0" * 1000
print(f"{answer[:12]}… has {len(answer):,} digits")

# %% [markdown]
# ## How often it works
#
# No seed is left out, and the settings were chosen on other seeds. A time is for one core, from making
# the traces to checking the certificate, restarts included (`dfst reproduce weights --profile full`).
#
# From real runs alone, a softmax DFST gets at least five traces for each of the expert's rules, which on addition
# is more than the paper's DFST gets. With walks it gets up to 200 runs, and up to twenty walks for each rule.
# On `mult10` no network was proved from runs alone, so it has no such row. The shipped
# `mult10-softmax` learned from walks, and the other three from runs alone.
#
# `mult10` is wide, and has longer cycles with no restart. Such a network may hold two states as two blends of
# the same units. So between cycles we collect the states in which no unit has 85%, and group those that are
# close. Each group gets a unit that no state was using, wired to act as the blend does and to take its place.
# Then training goes on.

# %% tags=["hide-input"]
weights.proof_table()

# %% [markdown]
# ## Trying to fool it
#
# A proof of a network that fails would be a fault in the method. So we damage the four shipped networks, by adding normal
# noise to every stored weight. For each size of noise we make ten copies of each, but three of `mult10`. We ask for a proof of each copy, and also
# test it on short, long and repeated-digit inputs.
#
# Each row sorts those copies into four kinds. Slight noise does no harm, so the copies are proved and pass the test. Heavy noise breaks them, so they
# fail it, and must not be proved. A copy that passes but is not proved is only a proof that was missed. **The last column would be a false proof, and
# must be zero.**

# %% tags=["hide-input"]
weights.noise_table()

# %% [markdown]
# Noise makes failures that a test finds too. A harder case is a slow leak: we build the expert into a
# network by hand, with one state that creeps towards a wrong move on each digit of the first operand. A leak of 0.001 takes about 1,000 digits to cause one. With no
# leak, the same construction must be proved. We find each first wrong step by a long run of our own. The prover
# itself tries inputs of only some 500 digits, so of the slower leaks it says *unknown*.

# %% tags=["hide-input"]
weights.leak_table()

# %% tags=["hide-input"]
steps, outside = weights.states_inspected()
Text(
    f"We also looked at the kernel's state at {steps:,} steps of real runs of the shipped networks. At "
    f"**{outside:,}** of them it lay outside the regions that the certificate gives for the expert's state."
)

# %% [markdown]
# ## What is trusted
#
# - The checker, `dfst_lib/exact/network_checker.py`, with NumPy's integer arithmetic, Python's `decimal`,
#   and the grammar reader of the table checker. It uses no code of the search, though the search borrows
#   that grammar reader.
# - What its docstring assumes of the arithmetic: float32 sums and products rounded as IEEE 754 says, and
#   an `exp` within 2⁻¹⁴ of the truth. A test holds our kernel's `exp` to that on two million arguments.
#   The proof does not cover half precision, or a GPU's TF32.
# - That the expert is right and, if a grammar is used, that it covers the expert's runs. [Rocq checks both](07_exactness.ipynb#a-theorem-that-needs-neither-lemma)
#   for addition and multiplication, but its theorem is stated for tables. Joining it to this certificate is
#   the induction above.
#
# **Takeaway.** A recurrence that contracts can be checked region by region, so a trained network need not
# be rounded to a table before it is proved. The method covers only this one kind of controller.
#
# **Exercise.** Why can no finite set of small regions prove the linear DFST?

# %% [markdown]
# <details><summary>Solution</summary>
#
# On a repeated digit, some region must map into itself. A linear map shrinks no error along a second
# eigenvector whose eigenvalue is as large as the first's. If that eigenvalue is the larger by any amount,
# the state leaves every small region in the end. So the proof would need two eigenvalues to be exactly
# equal, which training does not give.
#
# </details>
