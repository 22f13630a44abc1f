# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Sudoku at sizes never seen
#
# **Question.** Can a network that has only seen 9×9 Sudoku play at 4×4, 16×16 and 25×25?
#
# **Answer.** The paper's network can, about as well as rows and columns alone allow, once its training has prepared it for other sizes. A
# far smaller one of ours, which is told the boxes and takes back its wrong guesses, solves whole puzzles at every size.
#
# Most networks cannot even read a larger grid, as they have no embedding for its new digits. Freinschlag and others (2026) build one,
# [SE-RRM](../book/glossary.md#se-rrm), that treats all digits alike. We build it, test their claims with a fortieth of their weights, and then build ours.
#
# *You need no other chapter, but the `studies` extra. It runs in under a minute.*

# %% tags=["parameters"]
profile = "quick"
model = "serrm"  # or vanilla
seed = 0
steps = None  # updates; by default the profile's
device = "cpu"

# %%
import numpy as np
import torch

from dfst_book.claims import claims_table
from dfst_book.page import Text, keep_results, source, table
from dfst_book.parameters import read_parameters
from dfst_book.sudoku import claims, figures, main_claim, ours
from dfst_lib import solve_sudoku
from dfst_studies.neural.blocks import normalised
from dfst_studies.serrm.sudoku.data import Puzzles, blanked, generate
from dfst_studies.serrm.sudoku.model import Network
from dfst_studies.serrm.sudoku.ours.network import Deducer, group_sums
from dfst_studies.serrm.sudoku.scoring import baselines, network_scores
from dfst_studies.serrm.sudoku.study import chosen
from dfst_studies.serrm.sudoku.train import learn

read = read_parameters(globals(), "profile seed steps device", own="model")
seed, device = read.get("seed", 0), read.get("device", "cpu")
plan, amounts = chosen(profile, model, read.get("steps"))

# %% [markdown]
# | Model | Is told the boxes | Searches | `dfst sudoku solve` |
# | --- | --- | --- | --- |
# | Ours | yes | yes | **uses this by default** |
# | SE-RRM, the paper's | no | no | with `--model serrm` |
# | Vanilla, its rival | no | no | |
#
# All three train on 9×9 puzzles alone. The paper's SE-RRM solves 93.7% of Sudoku-Extreme, a collection of very hard ones, and 95.5% of 4×4 puzzles. At 16×16
# and 25×25 it solves none, but gets 52% and 31% of the cells right. We take those to be of the blanks, as the second seems too low to include givens. The paper's test
# puzzles were not available to us, so ours are generated, or come from [public sets](../book/bibliography.md#data) such as *top1465*, a list of hard 9×9 puzzles.

# %% [markdown]
# ## The paper's network
#
# A recurrent reasoning model, such as the Hierarchical or the Tiny Recursive Model (HRM, TRM), keeps a
# vector for each cell, and applies the same two transformer blocks to them again and again. Each digit has a learned embedding, so a digit that
# training never showed means nothing to it.
#
# **SE-RRM** keeps a vector $z_{s,c}$ for each *pair* of symbol $s$ and cell $c$. All digits share one embedding, which says only
# "this cell holds me". With $K$ symbols, the blank among them, the puzzle is embedded as
#
# $$
# e_{s,c} = \begin{cases}
# \sqrt K \, E_s & \text{if } c \text{ holds } s, \\
# 0 & \text{otherwise,}
# \end{cases}
# $$
#
# where $E_s$ is one learned vector for the blank, and one for all the digits. Four more positions, with learned embeddings and no coordinates, stand beside the cells as scratch space.
# We write each part ourselves, and borrow the weights of the shipped model to check it.

# %%
shipped = Network.load("serrm")
net, K = shipped.model, 10
puzzle = torch.tensor(generate(9, 1, seed).grids).long()  # [1, row, column], with 0 for a blank


def embed(grid):  # to [symbol, position, width]
    holds = grid.flatten() == torch.arange(K)[:, None]
    kinds = [0] + [1] * (K - 1)  # the blank has its own embedding, and the digits share one
    cells = holds[..., None] * net.embedding[kinds, None]
    return K**0.5 * torch.cat([cells, net.prefix_embedding[kinds]], dim=1)


# %% [markdown]
# A *block* has three layers. Each is added to the state, which is then scaled to a root mean square of 1:
#
# $$
# \begin{aligned}
# z &\leftarrow \operatorname{norm}(z + A_\text{cells}(z)), \\
# z &\leftarrow \operatorname{norm}(z + A_\text{symbols}(z)), \\
# z &\leftarrow \operatorname{norm}(z + \operatorname{MLP}(z)).
# \end{aligned}
# $$
#
# $A$ is attention. That over cells knows each cell's row and column, by *rotary positions*: queries and keys are turned through angles
# in proportion to them. Nothing tells it that boxes exist. Our model is 48 wide. Over cells it has three attention heads of 16 features: four
# pairs turn with the row and four with the column, by $10^{-j/4}$ radians a cell for $j = 0, \dots, 3$. Over
# symbols it has one such head, with no positions at all. Its MLP is gated (SwiGLU), and 96 wide.
#
# A *pass* adds the embedding and applies two blocks. A *step* is two passes. The paper's is eighteen, in three
# `rounds` of six `cycles`, of which only the last round has gradients. After a step, one linear layer then turns each $z_{s,c}$ into the logit that cell $c$ holds
# $s$.


# %%
def block(layers, z):
    z = normalised(z + layers.positions(z, net.angles(puzzle.shape[1:])))  # for each symbol
    z = normalised(z + layers.symbols(z.transpose(0, 1)).transpose(0, 1))  # for each cell
    return normalised(z + layers.mixer(z))


def step(z, grid):
    for _ in range(net.shape.rounds * net.shape.cycles):
        z = z + embed(grid)
        for layers in net.blocks:
            z = block(layers, z)
    return z, net.head(z[:, :81])[..., 0].T  # the logits are [cell, symbol]


start = net.first.expand_as(embed(puzzle))  # one fixed random vector, everywhere
_, logits = step(start, puzzle)
torch.testing.assert_close(logits, next(net.unroll(puzzle, 1)).view(81, K), atol=1e-3, rtol=1e-3)
print("our step matches the library's")

# %% [markdown]
# No weight belongs to a digit or to a cell, so one set of weights takes any size. And for any renaming $\pi$ of the digits,
#
# $$f(\pi \cdot \text{puzzle}) = \pi \cdot f(\text{puzzle}),$$
#
# whatever the weights have learned. This [symbol equivariance](../book/glossary.md#symbol-equivariance) is the SE of the name. We can test it.

# %%
names = torch.tensor([0, 4, 9, 2, 3, 5, 7, 8, 1, 6])  # the blank stays a blank
_, renamed = step(start, names[puzzle])
torch.testing.assert_close(renamed[:, names], logits, atol=1e-3, rtol=1e-3)
print("renaming the digits renames the output")

# %% [markdown]
# ### Deep supervision
#
# Backpropagating through sixteen steps would take sixteen times the memory. So *every* step has its own loss against the
# solution $y$, and its own update:
#
# $$L_k = -\frac{1}{81} \sum_c \log p_k(y_c \mid c).$$
#
# The state goes on to the next step, but as a constant, with no gradient. The model thus learns to improve on its own last
# attempt, and at test time it can take as many steps as we like. Here is one puzzle's turn.

# %%
solution = torch.tensor(generate(9, 1, seed).solutions).long().flatten()
optimiser = torch.optim.SGD(net.parameters(), lr=0.0)  # at this rate the shipped weights stay
z, losses = start, []
for _ in range(16):
    z, logits = step(z.detach(), puzzle)
    loss = torch.nn.functional.cross_entropy(logits, solution)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    losses.append(loss.item())
Text(f"The loss is {losses[0]:.2f} after the first step, and {losses[-1]:.2g} after the sixteenth.")

# %% [markdown]
# The library does this for a batch of puzzles, and replaces each one as it ends. Here it trains a tiny model for a few seconds. The puzzles are
# generated, by digging cells out of a full grid for as long as the solution stays unique; a *minimal* one has no given to spare. *Guessing* picks
# any digit that the cell's row and column lack.

# %%
print(f"{model}, profile {profile}, seed {seed}: {plan.recipe.steps:,} updates on 9×9 puzzles")
network, history = learn(plan, amounts.pool(), seed, device, rounds=4)

live, rows = {}, []
for name, puzzles in {
    "4x4": generate(4, 20, [seed, 1], 9),
    "9x9 minimal": generate(9, 20, [seed, 1]),
}.items():
    (found,), guess = network_scores(network, puzzles, [16]), baselines(puzzles)["guessing"]
    live[name] = {"fsr": found["solved"] / 20, "gpa": found["blanks"]}
    rows.append((name, *(f"{share:.0%}" for share in (*live[name].values(), guess["blanks"]))))
assert steps or history.losses[-1][1] < 0.9 * history.losses[0][1]
keep_results(read, live)
table(["Live", "Solved", "Blanks right", "By guessing"], rows)

# %% [markdown]
# That is far too short to find the boxes. This is the shipped model, on a fresh puzzle.

# %%
(grid,), (solution,) = generate(9, 1, [seed, 1], difficulty="easy")
figures.solving(shipped, grid, solution, steps=32).captioned(
    "The network's grid after more and more steps. Givens are grey, and wrong digits orange."
)

# %% [markdown]
# ### Larger grids
#
# Nothing in 9×9 puzzles says that a 16×16 grid has boxes of 4×4. So this network has little but rows and columns to reason from. And
# at our size it does not even do that, as a large grid brings three things that training never showed: distant lines, a larger factor $\sqrt K$, and more
# symbols to spread its attention over.
#
# **Spread** is our remedy: a second stage of training, still on 9×9 grids, at half the learning rate, as the full rate makes the network forget hard puzzles.
# Three puzzles in eight have 40% to 70% of their cells blank, and
# pose as part of a grid of another size. Each draws its own side $N$ from 4, 4, 16, 25 and 25. With $f = \sqrt{(N + 1)/10}$:
#
# 1. its rows and columns are rolled round by random amounts, so the boxes are out of place, though near cells still tend to differ;
# 2. its nine rows get nine random coordinates from 0 to $N - 1$, in order, and its columns likewise (for $N = 4$, they keep 0 to 8);
# 3. its embedding is multiplied by $f$, as it would be at that size;
# 4. its logits of attention over symbols are divided by $f$, which flattens that attention as more symbols would.
#
# At test time the network is the paper's, as written above, with no correction for the size.
#
# The share of blanks that any method gets right depends mostly on how many there are, and we do not know that for the paper's puzzles. So we blank solved
# grids at random, and draw a curve. An answer counts if it is the original digit, though another may fit too. *Belief propagation* is a classical
# way to reason with probabilities; like guessing, it knows only rows and columns here.

# %% tags=["remove-input"]
figures.curves().captioned(
    "The shipped `serrm` after 8 steps, on 30 puzzles a point, with 95% intervals. *Without* is the "
    "same network before its second stage."
)

# %% [markdown]
# **With Spread, the network follows belief propagation at both sizes.** It is a little above it where many cells are blank, presumably as it also knows that near cells
# tend to differ. The paper's two figures lie on these curves, at about half of the cells blank. So they are within reach of rows and columns alone, and do not show that
# a network has found the new boxes.
#
# The table divides each model's share of blanks right by belief propagation's, on the same puzzles. Seed 0 is the shipped one, on which Spread was tuned, with validation
# puzzles. Seeds 3 and 4 are the only ones run since. They keep up at 16×16, but seed 3 falls well short at 25×25 when few cells are blank.

# %% tags=["remove-input"]
figures.seeds_table()

# %% [markdown]
# ### What matters in Spread
#
# Each row is a brief second stage, of 1,000 updates on four puzzles, from seed 0's first stage, with one part of Spread left out. It is scored on validation puzzles: 200 minimal ones of 4×4,
# six of 16×16 with 40% blank, and three of 25×25 with 30%.

# %% tags=["remove-input"]
figures.ablation_table()

# %% [markdown]
# **The coordinates matter most:** without them, large grids fail. The embedding's factor doubles the score at 25×25. Rolling the lines and the flatter
# attention each add a little there, and nothing at the other sizes. No single part shows a gain at 4×4. These runs are short and have one seed, so small differences mean little.
#
# ### Up to 9×9, and the rival
#
# The rival is the *vanilla* recurrent model, after TRM, with one vector for each cell and 1D positions. It gets as many floating-point operations as both of
# SE-RRM's stages, and the best of three settings. It cannot read a grid above 9×9.
#
# Scores are after 128 steps, which are 256 passes; the paper's 16 steps are 288. An answer is final once a step leaves it unchanged, with each digit at least 90% likely.
# The 4×4 puzzles are all 288 of Black-Phoenix's public set. At 9×9 there are 100 minimal puzzles, and 300 of top1465.
# Brackets hold 95% intervals.

# %% tags=["remove-input"]
figures.solved_table()

# %% [markdown]
# The vanilla model is far behind at this small budget. **Spread gains much at 4×4, and may cost a little at 9×9,** where the same network
# scores a few points more without it. The three seeds agree.
#
# `dfst reproduce sudoku --profile full --data data` computes all of this. `--profile paper` has the authors' sizes and recipe, on generated puzzles; it needs a GPU, and we have not run it to its end.
#
# | | The authors' | Ours |
# | --- | --- | --- |
# | Width; heads over cells | 256; four of 64 | 48; three of 16 |
# | Rotary base | 10,000 | 10 |
# | Passes in a step | 18, the last 6 with gradients | 2 |
# | Symbols | the digits, the blank, and one for padding | no padding |
# | Puzzles | 1,000 of Sudoku-Extreme, shuffled | 5,000 generated ones, shuffled; half have extra givens, and a solved one is soon replaced |
# | Updates × batch | 36,764 × 272 | 9,000 × 8, then 4,000 × 8 with Spread |
# | Optimiser | Adam with `atan2`, and an average of the weights | [Muon](../book/glossary.md#muon) |
# | Weight decay; dropout | 1; 0.2 | 0.05; none |
# | Loss | *stablemax*, a softmax that grows linearly | softmax |

# %% [markdown]
# ## Ours: a small network that takes guesses back
#
# SE-RRM has to find the boxes, and has to reach its answer with no way back. Our second network, the default of
# `dfst sudoku solve`, has neither burden. It is told which cells share a row, a column or a box, and it searches.
# It too trains on 9×9 alone.
#
# A *candidate* $i$ is one digit in one cell: a given has one, and a blank starts with all $N$. A candidate is in four *groups*:
# its cell, and its digit's places in its row, its column and its box. These groups are the network's only input. It is
# not told that a group has exactly one true member; it learns that.
#
# Each candidate has a state $h_i$ of 32 numbers, all alike at first. In a *cycle* it sends 8 numbers to each of its groups $g$,
# hears the sum of what the others sent, and updates its state:
#
# $$
# \begin{aligned}
# p_i &= \operatorname{softmax}_\text{cell}(u \cdot h_i), \\
# m_{ig} &= p_i \, \sigma(W_g h_i), \\
# r_{ig} &= \log\Big(\epsilon + \sum_{j \in g,\, j \ne i} m_{jg}\Big), \\
# h_i &\leftarrow \operatorname{norm}(h_i + \operatorname{MLP}(h_i, r_i)).
# \end{aligned}
# $$
#
# Here $p_i$ is the candidate's *chance*, and $\sigma$ is the sigmoid. The chances in a group add up to about 1 at any size, so a
# 25×25 grid sounds much like a 9×9 one. No weight belongs to a digit or to a cell.

# %%
recorded = ours.Ours()
source(group_sums, Deducer.chances, Deducer.cycle)

# %% [markdown]
# A *step* is four cycles. A second head, the *alarm*, then gives the logit that the true solution is no longer among the candidates:
#
# $$a = \log \sum_i p_i \, e^{v \cdot h_i}.$$
#
# The search is depth-first, and knows no rule of Sudoku but the check that stops it at a valid grid. After each step:
#
# 1. It drops the candidates that the network finds very unlikely, so later steps cost less.
# 2. If the alarm is high, it goes back to the state before the last guess, and drops the guessed candidate.
# 3. If the chances have settled, it *guesses*: in about the likeliest of the doubtful cells, it keeps only the likeliest digit.
#
# The network can be wrong. So when no guess is left to take back, or too many have been taken back, the search starts again,
# with a higher bar for the alarm or a larger allowance.
#
# The network trains on its own guesses. Sixteen puzzles are in play, with an update after each step. The known solution says whether a guess
# has gone wrong, which trains the alarm; until one has, it trains the chances too. Half of the guesses are helped to the true digit.

# %% tags=["remove-input"]
trained = recorded.training
Text(
    f"The shipped network has {trained['parameters']:,} weights. Its one run took "
    f"{trained['seconds'] / 60:.0f} minutes on one core, on {trained['puzzles']:,} puzzles: half "
    "generated, and half from Sudoku-Extreme. We first removed from those the "
    f"{trained['removed']} that are a public test puzzle in any disguise."
)

# %% [markdown]
# Here it is, live, on a very hard 9×9 puzzle, and at two sizes that it has never seen.

# %%
hard = "8..........36......7..9.2...5...7.......457.....1...3...1....68..85...1..9....4.."
larger = [blanked(side, 1, 0.45, seed=0).grids[0] for side in (16, 25)]
for answer in [*solve_sudoku([hard]), *solve_sudoku(larger)]:
    print(f"{len(answer.grid)}×{len(answer.grid)}:", "valid" if answer.valid else "not valid")
    assert answer.valid

# %% [markdown]
# ### What it solves
#
# These are the command's default settings, which allow a minute for each puzzle. We chose them on other puzzles: held-out ones of Sudoku-Extreme, and
# generated ones at 16×16 and 25×25. *Forum hardest* is an even sample of the public list forum_hardest_1905, rated 11 or more. The 25×25 puzzles are
# solved grids with half of their cells blanked at random, and any valid grid counts. Brackets hold 95% intervals, and seconds are the mean on one core.
# The two larger sets were scored twice, as we then raised the alarm's bar for nearly empty grids; the first time, all of both were solved.
# The last column is the network alone, with 32 steps and no search.

# %% tags=["remove-input"]
ours.solved_table(recorded)

# %% [markdown]
# This is not a like-for-like win over the paper. Its network does not search, is not told the boxes, and was tested on other puzzles.
# The last column is the nearer comparison, and on hard 9×9 puzzles the paper's 93.7% is far above it. What search buys is arithmetic: an easy puzzle
# costs little, and a hard one as much as it needs.

# %% tags=["remove-input"]
ours.solved_by_arithmetic(recorded).captioned(
    "The share of puzzles solved within a budget of arithmetic. Only multiplications by weights are"
    " counted; the paper's are our estimate from its sizes, at 1, 16 and 128 steps."
)

# %% [markdown]
# ### Is it the network, or the search?
#
# The control is the same search with *singles* in the network's place: fill any cell that has one digit left, and any digit that has one cell left, and raise
# the alarm at a contradiction. It gets 10,000 steps for each puzzle. The guesses are means, in which an unsolved puzzle counts with all that it made.

# %% tags=["remove-input"]
ours.control(recorded)

# %% [markdown]
# So on the hard puzzles it is mostly the search. The network needs fewer guesses than singles on top1465, and far fewer at 25×25,
# but about twice as many on the other two hard sets. What it shows is that a few thousand weights can learn, from 9×9 solutions alone, to do
# the work of those rules at every size.

# %% tags=["remove-input"]
Text(
    "The alarm matters too. Within 100 steps the search solves "
    f"{recorded.solved('top1465', steps=100)}% of top1465. If it ignores the alarm, and goes back "
    f"only when no cell is left in doubt, it solves {recorded.solved('top1465', 'no-alarm')}%."
)

# %% [markdown]
# ### Speed
#
# The command runs a compiled copy of the cycle, which a test ties to the code above. The gain is least on the largest grid, where matrix products take most of the time.

# %% tags=["remove-input"]
ours.speed(recorded)

# %% [markdown]
# A classical solver is faster still. This one is the plain compiled search that makes our puzzles, stopped after 100,000 branches; the best ones are far faster.

# %% tags=["remove-input"]
ours.classical(recorded)

# %% [markdown]
# ## The paper's claims
#
# Only the paper's network decides these, and a result that needs Spread counts as partly reproduced. The first row sums up the last three, and [the verdict page](../book/claims.md#se-rrm) states each rule.

# %% tags=["remove-input"]
claims_table([main_claim(), *claims()])

# %% [markdown]
# **Takeaway.** Treating digits alike lets one network read every size, but reading is not solving. With Spread, SE-RRM carries its reasoning about rows and
# columns to large grids, which is enough to pass the paper's figures when few enough cells are blank. Finishing a large grid takes the boxes, and a hard one takes
# search. These networks are tested, not proved, so each answer needs checking.
#
# **Exercise.** Does SE-RRM use the boxes of a 16×16 grid? Find out without looking inside it.

# %% [markdown]
# <details><summary>Solution</summary>
#
# Roll the grid by two lines each way. That puts the boxes out of place, but keeps the rows, the columns and nearly all neighbours. A network that had found the
# boxes would do far worse.
#
# </details>

# %% tags=["hide-cell"] jupyter={"source_hidden": true, "outputs_hidden": true}
boxed = blanked(16, 4, 0.45, seed)
rolled = Puzzles(*np.roll(boxed, 2, axis=(2, 3)))
scores = [network_scores(shipped, puzzles, [4])[0]["blanks"] for puzzles in (boxed, rolled)]
Text("Blanks right: {:.0%} with the boxes in place, and {:.0%} rolled.".format(*scores))
