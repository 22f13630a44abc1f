# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # From a network to a proof
#
# **Question.** A test stops at some length. Can we know that what was learned is right at every
# length?
#
# *Needs: [decimal addition](02_add10.ipynb), eigenvalues, and proof by induction. Runs in about a minute.*

# %% tags=["parameters"]
seed = 0

# %%
from dfst_book import exactness
from dfst_book.exactness import draw_diagram, places_like
from dfst_book.page import picture
from dfst_book.parameters import read_parameters
from dfst_lib import DFST, AgentTable, check, get_task, load_model, prove, train
from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.grid.run import TableRun
from dfst_lib.learn.trainer import Trainer

seed = read_parameters(globals(), "seed").get("seed", 0)
add2, add10 = get_task("add2"), get_task("add10")

# %% [markdown]
# ## Why a trained network drifts
#
# On digits the addition expert has two states that loop: one crosses the first operand, the other
# crosses both. A network that holds either through any number of 7s needs $A_7$ to have the
# eigenvalue 1 twice. Training gets two eigenvalues *near* 1, a small gap apart. After $n$ steps one
# direction has gained on the other by about $n$ times the gap, so the state turns, and in the end an
# argmax flips. A common factor would do no harm, as it changes no argmax.
#
# That predicts a horizon near $1/\text{gap}$. We test it for each digit, on that digit repeated, plus
# 0, at doubling lengths. Hollow marks are sweeps that survived two million digits.

# %%
networks = {
    "5,000 steps": train("add10", seed=seed, steps=5000, prove=False, eval_digits=1).model.network,
    "fast recipe": (run10 := train("add10", seed=seed, eval_digits=1)).model.network,
    "shipped": load_model("add10").network,
}
exactness.plot_drift(networks, add10)

# %% [markdown]
# More training narrows the gap and moves the horizon out, but nothing closes it. These sums have one
# long sweep each. Two long operands fail sooner, as they repeat the sweep once for every column.
#
# ## The states condense
#
# All the same, the network is nearly a finite automaton. Below are the cosines between its hidden
# states on binary sums, as training goes on. The expert's states only order the rows of the picture.

# %%
run = train("add2", seed=seed, eval_digits=1)
snapshots = list(Trainer(run.config, run.data).run())
stages = {"untrained": DFST(run.data.symbols, run.config.hidden, seed)}
stages |= {f"{s.step:,} steps": s.model(run.data.symbols) for s in (snapshots[0], snapshots[-1])}
exactness.plot_condensation(stages, add2, run.data.inputs)

# %% [markdown]
# **Crystallising** reads the automaton off, from the network and its training traces alone. It never
# sees the expert's table, states or grammar.
#
# 1. **Cluster** the normalised hidden states by cosine.
# 2. **Fold** them: where one cluster on one symbol leads to two others, merge those. If two actions
#    clash, the threshold was too loose.
# 3. **Merge** compatible states, those that share the most rules first. Of the four loosest
#    thresholds that fold, keep the one that ends with the fewest states.
# 4. **Snap** the table into a one-hot DFST. Its float32 arithmetic is exact.
#
# In the diagrams `1/0←` means read 1, write 0, move left; `■` halts; a box lists the rules that keep
# its state. The learned table may have fewer states than the expert, as it is free to merge two that
# never disagree.

# %% tags=["hide-input"]
places = {
    "start": (0, 3), "mark": (1, 3), "pad": (2, 3), "fetch": (2, 2), "take": (2, 1),
    "unmark": (0, 2), "add 0": (1, 2), "add 1": (1, 1), "carry": (0, 1), "clean": (2, 0), "halt": (1, 0),
}  # fmt: skip
learned = run.exact.table
with picture(
    "The state diagrams of the expert and of the learned table.", 2, height=4.6
) as diagrams:
    draw_diagram(diagrams.axes[0], add2.table, places)
    draw_diagram(diagrams.axes[1], learned, places_like(learned, add2, run.data.inputs, places))
    diagrams.axes[0].set_title("expert")
    diagrams.axes[1].set_title("learned")
diagrams

# %% [markdown]
# ## The proof
#
# The two tables need not be equal, and on sequences of symbols that no grid can produce they are not.
# So we compare them only on a **walk grammar**: a regular language that contains every sequence of
# (symbol read, move) that the expert can make. `dR+` means "on a digit, go right, once or more".

# %%
print(add2.walk_grammar)

# %% [markdown]
# The search starts from the triple (table's start, expert's start, grammar's start), and follows every
# step that the grammar and the expert allow. If the table acts as the expert on each, then by
# induction the two leave the same grid on every input. The triples reached are the **certificate**,
# and a separate checker confirms that they are closed.

# %%
print(f"seed {seed}:", run10.verdict)
if seed == 0:
    assert run10.verdict.verdict == "proved"
print(check("mult10-exact"))

# %% [markdown]
# A step that differs blocks the proof, but may lie on a walk that no input produces. So the prover
# then looks for a real input, guided by the blocking walk. It says **refuted** only once it has seen
# a wrong answer, a missing rule or a provable loop, and **unknown** otherwise.


# %%
def with_rules(*rules):
    return AgentTable({**add10.table.rules, **{rule[:2]: rule for rule in rules}}.values())


# It counts the first operand's 7s, and has no rule for the 301st in a row.
names = ["start", *(f"{n} sevens" for n in range(1, 301))]
counting = [
    (name, *rule[1:])
    for name in names
    for rule in add10.table.rows
    if rule.state == "start" and rule.read != "7"
]
counting += [(names[n], "7", "7", "R", names[n + 1]) for n in range(300)]
verdict = prove(with_rules(*counting), add10)
print(verdict)
assert verdict.verdict == "refuted"

# It is right, but takes one more step before it halts.
detour = [("halt", digit, digit, "U", "rest") for digit in add10.digits]
print(prove(with_rules(*detour, ("rest", "λ", "λ", "S", "rest")), add10))

# %% [markdown]
# ## How often it works
#
# Each run uses the fast recipe and, on the paper's tasks, the paper's number of traces. No seed is
# left out. Times are medians (`dfst reproduce exactness --profile full`).

# %% tags=["hide-input"]
exactness.proof_table()

# %% [markdown]
# The rows at twice and four times the width are a control: the paper needs to know $d$, and we do
# not, though a wider network itself drifts much sooner. The other control is the same procedure on a network that has learned nothing.

# %% tags=["hide-input"]
exactness.control_table()

# %% [markdown]
# As training starts it, the network has one state, and nothing folds. Random matrices give nearly
# every prefix of a trace a state of its own, which leaves all the work to the merging: that is
# classical automata learning. **On binary addition it can succeed without any training.** On decimal
# addition each threshold either clashes or needs more than the 2,000 clusters that we allow. The control
# shows that training shrinks the problem to a few dozen clusters. It does not show that a network is
# needed: [the baselines](08_baselines.ipynb) put classical learners through the same proof.
#
# ## What is trusted
#
# The proof is about the **table** and its one-hot network. The network as trained is only tested.
# The proof trusts:
#
# - the checker, `dfst_lib/exact/checker.py`, which uses the standard library alone, and the few
#   lines that compare a certificate's table, expert and grammar with the real ones;
# - the code that reads a table from CSV or from weights, and the grid runner;
# - **Lemma 1:** the expert halts with the right answer on every input;
# - **Lemma 2:** every walk of the expert is in the grammar.
#
# It does not trust training, crystallising or the search. Both lemmas are tested before each proof
# on thousands of inputs, and the search must reach every rule that fired there. But tests are not
# proofs, so here are the arguments. No machine has checked them.
#
# ### Addition
#
# Let $R$ be the base. Consider the moment when the expert writes its marker for the $(k+1)$-th time.
# The invariant is:
#
# - The top row holds, with no gap, a number $a_k$ of at least $k$ digits, the operator, and $b_k$,
#   which is $b$ less its last $k$ digits. The row below holds only the marker, under the column of
#   weight $R^k$.
# - $a_k + R^k b_k = a + b$.
#
# *Lemma 1.* This holds at $k = 0$. A round first writes 0 above the marker if that cell is blank, so
# the number has $k+1$ digits or more. It erases the last digit $v$ of $b_k$ and adds $v R^k$ to $a_k$;
# the carry stops at the latest on the blank to the left. Then it moves the marker one column left,
# and the invariant holds for $k+1$. Once $b_k$ is empty, $a_k = a + b$, and the expert erases the
# operator and the marker, and halts.
#
# *Lemma 2.* The opening, `dR+ oL dD bU dR oR`, sets the marker and crosses to $b$. While $b_k$ has
# digits, a `ROUND` finds the last with `dR+ bL`. The row below is blank but for the marker, and the
# operator's column lies between, so the way back is `dD bL bL+ oU`. It ends on a digit, thanks to
# the 0. If the sum `FITS`, the expert goes straight down to the marker, moves it, and comes up on a
# digit or a blank. If it `OVERFLOWS`, the expert crosses digits, descends from a digit or a blank,
# returns along blanks, moves the marker, and comes up on a digit that the carry wrote. By the
# invariant, digits and the operator follow: `dR+ oR`. Once $b_k$ is empty, the way back starts from
# the operator and again ends on a digit: `bL oD bL+ oU dS`.
#
# ### Multiplication
#
# The expert copies, multiplies and sums. Here is its grid after each of those phases, and its grammar.

# %% tags=["hide-input"]
mult10 = get_task("mult10")
states = [rule.state for rule in rules_fired(mult10.table, cells_of("987x654"))]
for steps in (states.index("take"), states.index("sum"), len(states)):
    (partway := TableRun(mult10.table, "987x654")).advance(steps)
    print(str(partway.grid).replace("λ", " "), end="\n\n")
print(mult10.walk_grammar)

# %% [markdown]
# Let $a$ have $m$ digits and $b$ have $n$, and count rows downward from 0.
#
# *Lemma 1.* In **copying**, row $k$ holds $a$, `x` and $b$ less its last $k$ digits, and starts $k$
# columns left of row 0. So row $n-1$ has one digit after `x`, and there copying stops. Row $k$ ends in
# $b$'s digit $v_k$, of weight $R^k$. **Multiplying** replaces it by the $m+1$ digits of $a v_k$, to
# which their columns give the weight $R^k$. The carry stays below $\max(v_k, 1)$, by induction. From
# then on, the rows' values add up to $ab$. Each round of **summing** adds the top row into the one
# below and erases it, which keeps that total. Rows 0 to $k+1$ add up to less than $R^{m+k+2}$, so the
# result fits the lower row's columns and no carry is left over. At the end one row remains.
#
# *Lemma 2.* Those shapes of the grid fix each walk.
#
# - `COPY` crosses a row with two digits or more after `x`, and steps back over the last. From right
#   to left it carries each other symbol down and one column left. The cell below is blank the first
#   time, and afterwards holds the symbol written just before, which fixes where `d` and `o` stand.
#   From the blank at the row's left it descends onto the new row's first digit.
# - `PARTS` opens on the bottom row, with one digit after `x`: `dR+ oR dR bL dL oR dL`. Each `PART`
#   erases the `x`, crosses $a$ leftward, writes the carry on the blank, crosses back and goes up. The
#   blank that it rises from lies under the last digit of $a$ in the row above, so that row is
#   crossed by `dR oR dR dR+ bL`, and erased back to its `x` by `dL dL+`.
# - Above row 0 there is a blank. The expert comes down, crosses the row's $m + 1 \ge 2$ digits
#   leftward, and goes down: `bD bL dL dL+ bD`.
# - Each row starts one column left of the one above, so `SUM` begins on its first digit. That is a
#   last carry, so it is below $R-1$: the class `l`. The upper row ends at least one column further
#   right, so its last digits fall on blanks and the rest, at least one, on digits. A carry that is
#   left is added to that same `l`, and cannot overflow.
# - Under the last row there is a blank, and `bU bS` ends the run.
#
# ### Undecidability still stands
#
# The paper notes that no procedure can decide whether two grid agents compute the same function. That
# is so, and we do not decide it. We check something stronger and finite: that two controllers agree
# step by step. That is sufficient, not necessary, which is why a right table can be *unknown*. The
# reasoning about unbounded grids lives in the two lemmas, which a person supplies once for each task.
#
# **Takeaway.** Gradient descent finds the states, and the horizon is only the error in its
# arithmetic. Rounding that away leaves a finite object, which a finite argument can cover.
#
# **Exercise.** Leave the branch `bD`, a carry that runs off the left end, out of the grammar. A table
# without that rule would now pass the search. What does the prover say?

# %% tags=["hide-cell"]
from dfst_lib.tasks import Addition

careless = Addition(10)
careless.walk_grammar = careless.walk_grammar.replace("(dD | bD)", "dD")
print(prove(careless.table, careless))
