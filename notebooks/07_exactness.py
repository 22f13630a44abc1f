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
# **Question.** Is a network that passes every test right on numbers of every length?
#
# **Answer.** No: its weights are slightly off, so on a long enough number it drifts into a mistake. But a table of rules can be read
# out of it, and that table can be proved right at every length.
#
# The paper calls its learning exact, and its evidence is a test: no mistake on numbers of thousands of digits. This chapter goes
# beyond it. It shows where a trained [DFST](../book/glossary.md#dfst) fails, builds the [table](../book/glossary.md#table), and writes the proof in a dozen lines.
#
# *You need [decimal addition](02_add10.ipynb), eigenvalues, and proof by induction. It runs in about a minute.*

# %% tags=["parameters"]
seed = 0

# %%
import torch

from dfst_book import exactness
from dfst_book.page import Text, keep_results
from dfst_book.parameters import read_parameters
from dfst_lib import DFST, AgentTable, check, draw, get_task, load_model, prove, trace_table, train
from dfst_lib.exact import rocq
from dfst_lib.exact.crystallize import extract_table
from dfst_lib.exact.grammar import WalkGrammar
from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.grid.run import TableRun
from dfst_lib.learn.trainer import Trainer

seed = read_parameters(globals(), "seed").get("seed", 0)
add2, add10 = get_task("add2"), get_task("add10")

# %% [markdown]
# ## Why a trained network drifts
#
# While it walks along digits, the addition [expert](../book/glossary.md#expert) stays in one of two states: one crosses the first operand,
# and the other crosses both. To stay in a state $h$ through any number of 7s, the network needs $A_7 h = h$. With two
# such states, $A_7$ must have the eigenvalue 1 twice.
#
# Training gets two eigenvalues $\lambda_1, \lambda_2$ *near* 1 (here $\lambda$ is not the blank). A state is a mixture of their eigenvectors, so after $n$ digits it is
#
# $$A_7^n h = c_1 \lambda_1^n v_1 + c_2 \lambda_2^n v_2.$$
#
# A common factor does no harm, as it changes no argmax. But the ratio $(\lambda_1 / \lambda_2)^n$ grows, so the state turns,
# and in the end the network picks a wrong action. That should take about $1 / \lvert \lambda_1 - \lambda_2 \rvert$ digits. We test this
# for each digit, on sums such as `777…7+0`.

# %%
networks = {
    "5,000 steps": train("add10", seed=seed, steps=5000, prove=False, eval_digits=1).model.network,
    "fast recipe": (run10 := train("add10", seed=seed, eval_digits=1)).model.network,
    "shipped": load_model("add10").network,
}

# %% tags=["hide-input"]
alt = (
    "Left: each digit's matrix has eigenvalues at 1, and the rest inside the unit circle. "
    "Right: the smaller the gap between the two largest, the longer the sweep that is survived."
)
exactness.plot_drift(networks, add10, alt).captioned(
    "Left: each digit's matrix has eigenvalues at 1. Right: each mark is one digit of one "
    "network, and most first mistakes come near the dotted line. Hollow marks made no mistake in "
    "two million digits."
)

# %% [markdown]
# The estimate gives when the state has turned, and not whether that changes an action. A state that lies close
# to the stronger eigenvector hardly turns at all, so a digit may outlast the estimate by far.
#
# More training narrows the gap, but never closes it. In these sums the head crosses the long operand
# only once. Two long operands fail sooner, as it crosses them once for every column.
#
# ## The states form groups
#
# All the same, the network is nearly a finite automaton. Below are the cosines between its hidden
# states on binary sums, as training goes on. The expert's states only order the rows of the picture.

# %%
run = train("add2", seed=seed, eval_digits=1)
snapshots = list(Trainer(run.config, run.data).run())
stages = {"untrained": DFST(run.data.symbols, run.config.hidden, seed)}
stages |= {f"{s.step:,} steps": s.model(run.data.symbols) for s in (snapshots[0], snapshots[-1])}

# %% tags=["hide-input"]
alt = "Cosines between hidden states as training goes on. Bright blocks form on the diagonal."
exactness.plot_condensation(stages, add2, run.data.inputs, alt).captioned(
    "Each pixel compares the states of two steps. After training, most of the expert's states "
    "form a bright square: the network has nearly the same vector at all their steps. A striped "
    "square is a state that the network has split among several vectors."
)

# %% [markdown]
# ## Crystallising
#
# To [crystallise](../book/glossary.md#crystallise) a network is to make each of those groups one state of a table. It uses the network and its
# training [traces](../book/glossary.md#trace) alone, and never the expert's table.
#
# **First, cluster.** We run the network along its traces. A state joins the nearest cluster so far if their cosine
# passes a threshold, and otherwise begins a new one. Each step then gives a rule between clusters.


# %%
@torch.no_grad()
def observed_rules(network, traces, threshold):
    centres = []

    def cluster(h):
        cosines = [float(torch.cosine_similarity(h, centre, dim=0)) for centre in centres]
        if max(cosines, default=-1) >= threshold:
            return cosines.index(max(cosines))
        centres.append(h)
        return len(centres) - 1

    rules = set()
    for trace in traces:
        h, state = network.h0, cluster(network.h0)
        for read, write, move in zip(*trace, strict=True):
            h = network.A[network.symbols.index(read)] @ h
            after = state if (write, move) == (read, "S") else cluster(h)  # none follows a halt
            rules.add((state, read, write, move, after))
            state = after
    return rules


# %% [markdown]
# **Then fold.** A table has one rule for each state and symbol. If one cluster on one symbol leads to two clusters,
# those two must be one state, so we join them. If it has two different *actions*, the threshold was too low and has
# joined states that differ.


# %%
def fold(rules):
    first = {}
    for state, read, write, move, after in sorted(rules):
        *action, other = first.setdefault((state, read), (write, move, after))
        if action != [write, move]:
            return None
        if other != after:
            rename = {max(other, after): min(other, after)}
            return fold({(rename.get(s, s), *rest, rename.get(t, t)) for s, *rest, t in rules})
    return AgentTable((str(state), *rest, str(after)) for state, *rest, after in sorted(rules))


shipped = load_model("add2")
examples = shipped.traces()
ours = fold(observed_rules(shipped.network, examples, threshold=0.99))
theirs = extract_table(shipped.network, examples).table
for text in "1+1", "1011+111", "1" * 50 + "+1":
    assert trace_table(ours, text) == trace_table(theirs, text) == trace_table(add2.table, text)
print("our table and the library's both act as the expert on these sums")

# %% [markdown]
# The library goes on from here in three ways.
#
# - It **merges** any two states whose rules do not clash, beginning with those that share the most rules. Their
#   next states must then merge too, and if any of those clash, the merge is undone. A state
#   that was seen in few situations thus gets its missing rules from its twin.
# - It tries ten thresholds from 0.8 up to 0.999, takes the first four at which folding succeeds, and keeps the
#   table with the
#   fewest states.
# - It stores the table as a [one-hot DFST](00_grid_agents.ipynb#every-table-is-a-dfst), whose float32 arithmetic is exact.
#
# A table shows itself as a state diagram, and `dfst draw MODEL --out FILE.svg` writes one. This is the expert, which starts at the dot.

# %%
add2.table

# %% [markdown]
# And this is the table of the live run. Its states have only numbers, so each is named after the expert's states that
# the proof below pairs it with. It may merge states that never disagree, or split one in two.

# %% tags=["nbval-ignore-output"]
draw(run)

# %% [markdown]
# ## The proof
#
# The two tables need not be equal, and on sequences of symbols that no grid can produce they are not.
# So we compare them only on a [walk grammar](../book/glossary.md#walk-grammar): a regular expression that matches every sequence of
# (symbol read, move) that the expert can make. Its first lines name classes of symbols: `d` is a digit, `l` a
# digit below the highest (only multiplication uses it), `b` the blank and `o` the operator. So `dR+` means "on
# a digit, go right, once or more". Words in capitals name parts of the expression, and `walk` is the whole.

# %%
print(add2.walk_grammar)

# %% [markdown]
# Number the grammar's steps, such as `dR`, from the left. A *position* is the number of the step that was taken
# last, or 0 at the start, and `grammar.options` lists the steps that may follow it.
#
# At any moment of a run, the table is in some state $q$, the expert in some state $e$, and the walk has reached some
# position $p$ in the grammar. There are only finitely many such triples $(q, e, p)$. So we start from the first, follow
# every step that the grammar and the expert allow, and require the table to act as the expert on each.


# %%
def search(table, expert, grammar):
    reached = [(table.start, expert.start, 0)]
    for state, expert_state, position in reached:  # the list grows as we go
        for read, move, target in grammar.options(position):
            wanted = expert.rules.get((expert_state, read))
            if wanted is None or wanted.move != move:
                continue  # the expert never takes this step
            rule = table.rules.get((state, read))
            if rule is None or (rule.write, rule.move) != (wanted.write, wanted.move):
                return None  # the proof is blocked
            after = (rule.next_state, wanted.next_state, target)
            if not rule.halts and after not in reached:
                reached.append(after)
    return reached


table = load_model("add10-exact").table
triples = search(table, add10.table, WalkGrammar(add10.walk_grammar))
certificate = prove(table, add10).certificate
assert triples == [tuple(triple) for triple in certificate["invariant"]]
print(f"{len(triples)} triples, the same as in the library's certificate")

# %% [markdown]
# If the search is never blocked, then by induction on the steps the table and the expert leave the same grid on
# every input. The
# triples are the [certificate](../book/glossary.md#certificate). A separate, short checker confirms that no allowed step leads out of them. `train` has
# done all this for our live network.

# %%
print(f"seed {seed}:", run10.verdict.headline if run10.verdict else run10.not_exact)
keep_results({"seed": seed}, {"verdict": run10.verdict and run10.verdict.verdict})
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
# left out. *States* is the size of the learned table, and *search* is the proof's. Times are medians (`dfst reproduce exactness --profile full`).

# %% tags=["hide-input"]
exactness.proof_table()

# %% [markdown]
# The wider rows are a control. The paper sets the width from the expert's number of states, and these rows show that
# a proof does not need to know it, though a wider network drifts much sooner. The other control is the same procedure
# on a network that has learned nothing.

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
# ## What a certificate trusts
#
# The proof is about the **table** and its one-hot network. The linear network as trained is only tested; [the next
# chapter](14_weights.ipynb) proves trained weights. A certificate does not trust training, crystallising or the search. It
# does trust:
#
# - the checker, `dfst_lib/exact/checker.py`, which uses the standard library alone, and the few lines that compare a
#   certificate's table, expert and grammar with the real ones;
# - the code that reads a table from CSV or from weights, and the grid runner;
# - **Lemma 1:** the expert halts with the right answer on every input;
# - **Lemma 2:** every walk of the expert is in the grammar.
#
# Both lemmas are tested before each proof, on thousands of inputs. But a slip in either could get a wrong table proved.
#
# ## A theorem that needs neither lemma
#
# For addition and multiplication, in every base from 2 to 16, the folder `proofs/` proves both lemmas in the Rocq (Coq)
# proof assistant. It also proves that the certificate's check is sound. `dfst prove add10-exact --rocq DIR` adds the learned
# table and its certificate, and has Rocq check this theorem, with no axioms:

# %%
print(rocq.statement(add10))

# %% [markdown]
# In words: for all non-empty digit strings $a$ and $b$, this table, started on `a+b`, halts, and the grid then holds a numeral
# of their sum and nothing else. The statement mentions no expert and no grammar. To believe it you must trust Rocq,
# the few lines that print the table for it, and these definitions. A test runs them against our own grid runner, on random
# tables.

# %% tags=["hide-input"]
Text(f"```coq\n{(rocq.PROOFS / 'Grid.v').read_text(encoding='utf-8')}```")

# %% [markdown]
# Subtraction, sorting and your own tasks have no such theorem. The theorems for addition and multiplication
# rest on the arguments below.
#
# ### Why addition is right
#
# Let $R$ be the base. Consider the moment when the expert writes its marker for the $(k+1)$-th time. The top row then
# holds a number $a_k$, the operator, and $b_k$, which is $b$ less its last $k$ digits. The row below holds only the marker,
# under the column of weight $R^k$. And
#
# $$a_k + R^k b_k = a + b.$$
#
# This holds at $k = 0$. A round erases the last digit $v$ of $b_k$, adds $v R^k$ to $a_k$, and moves the marker one column left, so
# it holds for $k+1$. Once $b_k$ is empty, $a_k = a + b$, and the expert erases the operator and the marker, and halts. As
# the grid always has this shape, each round is one of the few walks in the grammar.
#
# ### Why multiplication is right
#
# The expert copies, multiplies and sums. Here is its grid after each of those phases.

# %% tags=["hide-input"]
mult10 = get_task("mult10")
states = [rule.state for rule in rules_fired(mult10.table, cells_of("987x654"))]
for steps in (states.index("take"), states.index("sum"), len(states)):
    (partway := TableRun(mult10.table, "987x654")).advance(steps)
    print(str(partway.grid).replace("λ", " "), end="\n\n")

# %% [markdown]
# After **copying**, row $k$ holds $a$, `x` and $b$ less its last $k$ digits, and starts $k$ columns left of row 0. So it ends in
# $b$'s digit $v_k$, of weight $R^k$. **Multiplying** replaces the row by the digits of $a v_k$, to which their columns give the
# weight $R^k$. From then on, the rows' values add up to $ab$. Each round of **summing** adds the top row into the one below
# and erases it, which keeps that total. At the end one row remains.
#
# ## Undecidability still stands
#
# The paper notes that no procedure can decide whether two grid agents compute the same function. That
# is so, and we do not decide it. We check something stronger and finite: that two controllers agree
# step by step. That is sufficient, not necessary, which is why a right table can be *unknown*. The
# reasoning about unbounded grids lives in the two lemmas, which are supplied once for each task.
#
# **Takeaway.** In the recorded runs, gradient descent finds states that act as the expert's do, and the network
# fails only
# because its numbers are slightly off. Crystallising removes that error, and leaves a table that a
# finite argument can cover.
#
# **Exercise.** Leave the branch `bD`, a carry that runs off the left end, out of the grammar. A table
# without that rule would now pass the search. What does the prover say?

# %% [markdown]
# <details><summary>Solution</summary>
#
# It says *unknown*. Before any search it holds the grammar against thousands of the expert's runs, and it names
# the first step that the grammar misses.
#
# </details>

# %% tags=["hide-cell"] jupyter={"source_hidden": true, "outputs_hidden": true}
from dfst_lib.tasks import Addition

careless = Addition(10)
careless.walk_grammar = careless.walk_grammar.replace("(dD | bD)", "dD")
print(prove(careless.table, careless))
