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
# A person who can solve 9×9 Sudoku can begin on 16×16 at once. Most networks cannot, as they have no embedding for the new
# digits. Freinschlag and others (2026) build a network, SE-RRM, that treats all digits alike. Trained only on 9×9, it
# solves 95% of 4×4 puzzles, and gets about half of the cells right at 16×16 and a third at 25×25.
#
# This chapter builds that network, and tests those claims. We train it at two scales: *large* has a twentieth of the paper's
# weights, and *small* a fortieth. The *shipped* model is the small one, trained further with dropout. *Spread* is the small one,
# given wider heads and trained further on [puzzles of our own design](#what-decides-extrapolation). In the first table, neither is told the boxes or rescaled.
#
# Below, {term}`FSR` is the share of puzzles solved, and {term}`GPA` the share of blank cells that are right. The authors' code
# counts the givens too. We take their figures to be of blanks alone, as at 25×25 theirs seems too low to include
# givens. Their test puzzles were not available, so ours come from [public sets](../bibliography.md#data).
#
# *You need no other chapter, but the `studies` extra. It runs in under a minute.*

# %% tags=["parameters"]
profile = "quick"
model = "grouped"  # or serrm, hinted, ablated, vanilla, vanilla-augmented
seed = 0
steps = None  # updates; by default the profile's
device = "cpu"

# %%
import torch
from IPython.display import display

from dfst_book.claims import claims_table
from dfst_book.page import Text, keep_results, table
from dfst_book.parameters import read_parameters
from dfst_book.sudoku import claims, extrapolation, figures, main_claim
from dfst_book.sudoku.results import PAPER_GPA, Results
from dfst_lib import solve_sudoku
from dfst_studies.neural.blocks import normalised
from dfst_studies.serrm.sudoku.data import GENERATED, PUBLIC, build_corpus, generate, side_of
from dfst_studies.serrm.sudoku.jobs import Place
from dfst_studies.serrm.sudoku.model import Network
from dfst_studies.serrm.sudoku.reading import Puzzle
from dfst_studies.serrm.sudoku.study import chosen
from dfst_studies.serrm.sudoku.train import accuracy, describe, learn

read = read_parameters(globals(), "profile seed steps device", own="model")
seed, device = read.get("seed", 0), read.get("device", "cpu")
plan, amounts = chosen(profile, model, read.get("steps"))
results, small = Results(), Results(scale="small")

# %% tags=["remove-input"]
extrapolation.beside_the_paper(results)

# %% [markdown]
# ## A state for each symbol
#
# A recurrent reasoning model, such as the Hierarchical or the Tiny Recursive Model (HRM, TRM), keeps a
# vector for each cell, and applies the same two transformer blocks to them again and again. Each digit has a learned embedding, so a digit that
# training never showed means nothing to it.
#
# **SE-RRM** keeps a vector $z_{s,c}$ for each *pair* of symbol $s$ and cell $c$. All digits share one embedding, which says only
# "this cell holds me". With $K$ symbols, the blank among them, the puzzle is embedded as
#
# $$
# e_{s,c} = \sqrt K \cdot \begin{cases}
# E_\text{blank} & \text{if } c \text{ is blank and } s \text{ is the blank,} \\
# E_\text{digit} & \text{if } c \text{ holds the digit } s, \\
# 0 & \text{otherwise.}
# \end{cases}
# $$
#
# Four more positions, with learned embeddings and no coordinates, stand beside the cells as scratch space.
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
# z &\leftarrow \operatorname{norm}(z + \text{attention over cells}), \\
# z &\leftarrow \operatorname{norm}(z + \text{attention over symbols}), \\
# z &\leftarrow \operatorname{norm}(z + \operatorname{MLP}(z)).
# \end{aligned}
# $$
#
# Attention over cells knows each cell's row and column, by *rotary positions*: queries and keys are turned through angles
# in proportion to them. Our model is 48 wide. Over cells it has three attention heads of 16 features: four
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
# whatever the weights have learned. This {term}`symbol equivariance` is the SE of the name. We can test it.

# %%
names = torch.tensor([0, 4, 9, 2, 3, 5, 7, 8, 1, 6])  # the blank stays a blank
_, renamed = step(start, names[puzzle])
torch.testing.assert_close(renamed[:, names], logits, atol=1e-3, rtol=1e-3)
print("renaming the digits renames the output")

# %% [markdown]
# ## Deep supervision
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
# The library does this for a batch of puzzles, and replaces each one as it ends.
#
# ## Our variants
#
# The paper's model is never told that boxes exist, and has to find them. A small model learns
# slowly, and needs weight decay and a low rate to stay stable.
# Three variants are ours, not the paper's:
#
# - **Rescaled** has SE-RRM's weights. At size N its coordinates are multiplied by 3/√N, so that a box spans
#   what it did in training. That tells it the size of a box. Its attention and its embedding are scaled too, by
#   [the factors below](#other-sizes).
# - **Hinted** has SE-RRM's architecture, and is rescaled likewise. For the first half of its training
#   an extra cross-entropy makes one attention head attend evenly to a cell's row, one to its column and one to
#   its box. So **its
#   training is told the 9×9 boxes**, though at test time it has only the grid.
# - **Grouped** has no rotary positions and no scratch space. Each attention head is confined to a row, a column
#   or a box:
#   **it is told the boxes**, at every size.
#
# ## Live: a few seconds of training
#
# By default this trains Grouped, which learns fastest; `model = "serrm"` is the paper's architecture.
# The generator digs cells out of a random full grid for as long as the solution stays unique. A
# *minimal* puzzle has no given to spare. We count the puzzles that are entirely right (the fully solved rate, {term}`FSR`) and
# the blank cells that are right (the grid-point accuracy, {term}`GPA`). *Guess* picks any digit that the givens do not rule out.

# %%
corpus = build_corpus(amounts, ["4x4", "9x9 minimal"])
print(f"{model}, profile {profile}, seed {seed}: {plan.recipe.steps:,} updates on 9×9 puzzles")
network, history = learn(plan, corpus, seed, device, rounds=4, watch=None)

live = {name: accuracy(network, puzzles) for name, puzzles in corpus.test.items()}
guess = {name: describe(puzzles)["guess"]["blanks"] for name, puzzles in corpus.test.items()}
if steps is None:
    assert history.losses[-1][1] < 0.8 * history.losses[0][1]
    assert model != "grouped" or live["9x9 minimal"]["gpa"] > guess["9x9 minimal"] + 0.1
keep_results(read, live)
rows = [(n, *(f"{x:.0%}" for x in (*live[n].values(), guess[n]))) for n in live]
table(["Live", "FSR", "GPA", "Guess's GPA"], rows)

# %% [markdown]
# The default run is too short to solve most minimal puzzles, so from here on we use the shipped models.
# This is SE-RRM, on a fresh puzzle.

# %%
(grid,), (solution,) = generate(9, 1, [seed, 1], difficulty="easy")
figures.solving(shipped, grid, solution, steps=32).captioned(
    "The network's grid after more and more steps. Givens are grey, and wrong digits orange."
)

# %% [markdown]
# And this is Grouped, the model behind `dfst sudoku solve FILE`, at each size. The network alone fills
# in the grid, and [breaks its own ties](../studies.md#solving-sudoku). The rules are used only to see
# whether the grid is valid yet.

# %%
for side, blanks in {4: 10, 9: 50, 16: 110, 25: 187}.items():
    (answer,) = solve_sudoku([Puzzle(1, generate(side, 1, 0, blanks, "easy").grids[0])])
    print(f"{side}×{side}, {blanks} blanks: {'valid' if answer.valid else 'not valid'}")
    assert answer.valid

# %% tags=["remove-input"]
cost = results.outcome(Place("cost", "solving"))
Text(
    f"Recorded on one CPU core, over 50 minimal 9×9 puzzles: {cost['median_seconds']:.2f} s in the "
    f"median and {cost['most_seconds']:.2f} s at most. At 25×25 the process peaks at "
    f"{cost['peak_bytes'] / 1e9:.1f} GB, as it solves one puzzle at a time."
)

# %% [markdown]
# ## The recorded study
#
# The paper trains 2M weights on Sudoku-Extreme, a collection of very hard 9×9 puzzles, and reports these figures, in percent. HRM's and TRM's
# are as it quotes them. Its test sets were not available to us, so no figure
# of ours is on the same puzzles.

# %% tags=["hide-input"]
figures.paper_table()

# %% [markdown]
# Our models are far smaller, and train on generated 9×9 puzzles, none of which is a test puzzle, even
# relabelled. They have one seed each, but for those under *What decides extrapolation?* A step is two passes (four for Grouped), where the paper's is
# eighteen. Their recipe [differs too](#what-decides-extrapolation), and only Grouped has dropout. Half of the training puzzles have extra
# givens, and one that the model has solved is soon replaced. An answer is the likeliest of the digits 1 to N.
#
# Three rivals get as many floating-point operations as SE-RRM: an ablation with **no equivariance** (an embedding for
# each digit, and a head that sees them all), and the **vanilla** TRM-style model, with and without
# permuted digits as augmentation. They cannot take a grid above 9×9. The ablation has SE-RRM's recipe.
# The vanilla model has the best of three settings, tried at small scale on validation puzzles. Our
# puzzles already use all digits alike, so augmentation adds no new kind of puzzle. Its effect changes with the
# scale and the test set, and with one seed may be luck.
#
# `dfst reproduce sudoku --profile full --data data` runs two scales. The tables are of the `large` one,
# trained with `--device cuda`, up to the section *On one CPU core*. Its CPU hours are estimated from a few
# uncompiled updates.
# `--profile paper` has the paper's model and recipe, on generated puzzles. We ran 48 updates of it on a GPU, at half the batch:
# enough to show that it runs, and no more.

# %% tags=["hide-input"]
figures.costs(results)

# %% [markdown]
# Scores are percentages after 16 steps, as in the paper, with 95% intervals: Wilson's for FSR, and a
# bootstrap over puzzles for GPA. *GPA, all* counts the givens too, which flatters any model that can
# copy. top1465 is a public list of hard puzzles, and the other [public sets](../bibliography.md#data)
# bear their authors' names, but for *17-clue* and *forum hardest*. Each is sampled evenly. The remaining sets are generated.
# After a set's name come its number of puzzles, and their mean number of blanks.
#
# ### The trained size

# %% tags=["hide-input"]
nine = ["9x9 minimal", "9x9 top1465"]
display(*(figures.set_table(results, name) for name in nine))

# %% [markdown]
# The vanilla model, with no symbol axis and only 1D positions, is far behind. Equivariance itself shows
# on the hard puzzles: the ablation keeps that axis and 2D positions, and solves fewer than SE-RRM.
#
# ### Other sizes
#
# On a larger grid attention spreads over more cells, so our variants multiply the logits of attention over
# cells by $(\ln N / \ln 9)^p$, for a $p$ from 0 to 3. They may do the same over symbols with $p = 1$, and may
# replace the embedding's $\sqrt K$ by $\sqrt{10}$, its value in training. We choose these *test-time factors* on generated
# validation puzzles: 64 at 16×16, and 16 at 25×25.

# %% tags=["hide-input", "hide-output"]
figures.adjustments(results)

# %% tags=["hide-input"]
other = ["4x4", "4x4 Black-Phoenix", "16x16", "16x16 goomii17", "25x25", "25x25 Lloyd"]
display(*(figures.set_table(results, name) for name in other))

# %% [markdown]
# The remaining sets, as FSR / GPA on blanks. An *easy* puzzle always has a cell with one digit left, or
# a digit with one cell left. A *medium* one also needs digits that a box confines to one line, or a
# line to one box. A *hard* one needs more.

# %% tags=["hide-input"]
rest = sorted((name for name in [*GENERATED, *PUBLIC] if name not in nine + other), key=side_of)
figures.overview(results, rest, figures.EQUIVARIANT)

# %% [markdown]
# ### Thinking for longer
#
# The weights are fixed, and only the number of steps grows. Grids above 9×9 are run for at most 32.

# %% tags=["hide-input"]
figures.scaling(results, "9x9 minimal", "16x16 goomii17").captioned(
    "The share of puzzles solved, against the steps taken at test time. At the trained size, more"
    " steps solve more puzzles."
)

# %% [markdown]
# ### On one CPU core
#
# The `small` scale has narrower models, trained on one thread (Hinted by AdamW). Its test-time factors
# come from only eight puzzles at 16×16 and one at 25×25. To save time, an answer is final once a step leaves it
# unchanged and the network gives each cell at least 90%. The second table has FSR / GPA on blanks.

# %% tags=["hide-input"]
display(figures.costs(small))
figures.overview(small, [*nine, "4x4 Black-Phoenix", "16x16 goomii17", "25x25 Lloyd"])

# %% [markdown]
# With so little training the ablation is still on a plateau, and the vanilla model is still improving.
# More training helps on hard 9×9 puzzles, but **not always at other sizes**. The small
# Hinted fills in more of a 16×16 grid than the large one does.

# %% tags=["hide-input"]
Text(
    f"Of the sparse 25×25 puzzles, with 300 blanks, the small Grouped solves "
    f"{small.fsr('Grouped', '25x25 sparse')} and the large one {results.fsr('Grouped', '25x25 sparse')}. "
    "The factors for that size are chosen on puzzles with 187 blanks, which may not suit these."
)

# %% [markdown]
# ## What decides extrapolation?
#
# With no rescaling, our SE-RRM does worse than guessing above 9×9. It departs from the authors' in many ways:
#
# | | The authors' | Ours |
# | --- | --- | --- |
# | Rotary positions | heads of 64 at base 10,000, so most pairs hardly turn across a grid | heads of 16 at base 10, so most do |
# | Attention dropout | 0.2 | none |
# | Weight decay | 1 | 0.05 or less |
# | Rounds in a step | three | one |
# | Symbols | the digits, the blank, and one for padding | no padding |
# | Loss | *stablemax*, a softmax that grows linearly for positive logits | softmax |
# | Optimiser | Adam with `atan2` for its division, and a running average of the weights | {term}`Muon` |
# | Training puzzles | Sudoku-Extreme | generated |
#
# So we put their choices back, singly and in pairs. From random weights that would be costly, as a model is slow to find
# the boxes. So each run takes the small SE-RRM, and trains it for 640 more updates (the jobs `choice-*`).
#
# That shows what a choice does to a trained model, and not what it would do from the start. We could not afford the authors' width of 256, or their
# eighteen passes a step. Each row is one seed, scored on validation puzzles alone: 100 of 4×4, 24 of 9×9, eight of 16×16 and one of 25×25.
#
# Two choices are ours. Each tests one cause of the failure, and changes only the training puzzles, which stay 9×9.
#
# - A model that expects boxes of 3×3 is misled at every other size. In a *scrambled* puzzle, rows and columns are shuffled with no regard to the
#   boxes, which leaves only rows and columns to trust. Half of each batch is scrambled.
# - A model has never seen two cells more than eight lines apart. A *spread* puzzle is a scrambled one whose nine rows get nine random coordinates
#   from 0 to 24, in order, and its columns likewise. Each place in the batch keeps its coordinates for the whole run. So training shows
#   distances up to those of a 25×25 grid. At test time the coordinates are 0, 1, 2, … as usual.

# %% tags=["hide-input"]
extrapolation.choices_table(results)

# %% [markdown]
# **Much of the collapse above 9×9 comes from unseen distances.** Scrambled puzzles alone change little there, and spoil 9×9. With the same puzzles spread,
# every run gains at both larger sizes. The best has the authors' rotary positions too, though these do nothing for large grids alone.
#
# **None of the authors' choices beats guessing above 9×9** in these short runs. At 4×4, dropout does best of them, and then their weight decay with their optimiser. Under
# Muon, weight decay helps most on larger grids. But it undoes dropout's gain at 4×4, and at
# full strength it ruins 9×9. Under Adam, whose rate is a sixth of Muon's, the same decay shrinks the weights a sixth as fast, and neither ruins 9×9 nor helps above it.
#
# The 4×4 column swings widely from run to run. *Spread*'s seed 0, below, is the last run trained again on another processor, and does far worse at 4×4.
#
# ### The tested models
#
# *Final* is the run with dropout, which of the authors' choices was best at 4×4 on validation, and lost nothing at 9×9. Its seed 0 is shipped as `serrm`.
# `dfst sudoku solve FILE --model serrm --as-published` runs it as the paper would, with no rescaling.
# Each further seed starts from a small SE-RRM of its own. On top1465, seed 0 solves fewer than the model that it started from,
# which is shipped as `serrm-base`. Our few validation puzzles did not show that price, and we did not test whether the dropout or the
# further training is its cause.
#
# *Extreme* has 1,500 updates with dropout, and shuffles of Sudoku-Extreme puzzles as half of its data. A puzzle
# is left out if a held-out set has it, however shuffled or relabelled. Those puzzles seem too hard for so small a model to learn
# from: they lower its 9×9 score, on validation too. We had seen its test scores when we settled on *Final*.
#
# *Spread* is the ablation's last run. Its wider heads more than double the weights. Its seed 1 is shipped as `serrm-spread`, as seed 0's weights were not kept. *Longer spread* has 2,400 updates, a length that
# validation did not choose. We tested it first, and ran *Spread* after its two seeds had done poorly at 4×4, on validation as on the test.
#
# The last three rows learn nothing. *Guess* picks among the digits that a cell's row, column and box allow. The next row ignores the box. The last
# one reasons from rows and columns as far as belief propagation can, and takes each cell's likeliest digit. The test sets are 200 of
# Black-Phoenix's, 200 of top1465, 40 of goomii17's and 10 of Lloyd's.

# %% tags=["hide-input"]
extrapolation.final_table(results)

# %% tags=["remove-input"]
extreme = results.outcome(Place("train", "extreme", seed=0))["extreme"]
ours, guessed = results.final("16x16 goomii17"), results.guessing("16x16 goomii17")
Text(f"""
Of {extreme["offered"]:,} Sudoku-Extreme puzzles, {extreme["removed"]} were removed for matching a held-out one. With the givens
counted, the shipped model's GPA at 16×16 is {ours.cells.value:.1%}, and guessing alone gets {guessed["cells"]:.1%}. The paper's
puzzles differ, so the nearness of its {PAPER_GPA[16]}% may be chance.
""")

# %% [markdown]
# All three seeds of *Final* solve most 4×4 puzzles, and none beats guessing above 9×9 unless it is rescaled. On hard 9×9 puzzles they differ
# widely, and the shipped one is the best.
#
# Two seeds of *Spread* match the paper at 4×4, and the third solves under half. Above 9×9, every seed of it beats every seed of *Final*. But that only
# brings it to about the level of guessing at 16×16. At 25×25 its seeds differ widely: two pass the paper's figure, and none is clearly above guessing unless it is rescaled.
# *Longer spread* does no better than the best of them there, and loses most 4×4 puzzles.
#
# The baselines say what a model can hope for. Nothing in 9×9 puzzles tells it that a 16×16 grid has boxes of 4×4. With rows and columns alone, even
# careful reasoning fills in only a quarter of these 16×16 puzzles' blanks, far short of the paper's half. So the paper's model finds the new
# boxes, or its puzzles have more givens, or its GPA counts the givens, as its code does. At 4×4 and on these 25×25
# puzzles, rows and columns alone go a long way. So a high score there does not show that a model has found the boxes, and not knowing them does not excuse a low one.
#
# ## The paper's claims
#
# The first row sums up the last three. [The verdict page](../claims.md) states each rule.

# %% tags=["hide-input"]
claims_table([main_claim(), *claims()])

# %% tags=["hide-input"]
Text(
    "**Takeaway.** Treating digits alike lets one network take every size, and recurrence lets it "
    f"think for longer: the large SE-RRM solves {results.fsr('SE-RRM', '9x9 minimal', 1)} of minimal "
    f"9×9 puzzles in one step and {results.fsr('SE-RRM', '9x9 minimal')} in sixteen. But taking a size is "
    "not solving it. By itself, our SE-RRM beats guessing at neither 16×16 nor 25×25. Rescaled "
    "beats it at 16×16 only. Training on the distances of a large grid narrows the gap to "
    "guessing, or closes it. Our variant Grouped, which is told the boxes and has its factors "
    "chosen at each size, finishes large grids. The small one, which we ship, solves "
    f"{small.fsr('Grouped', '16x16 goomii17')} of goomii17's puzzles and "
    f"{small.fsr('Grouped', '25x25 Lloyd')} of Lloyd's 25×25 ones, in which a third of the cells "
    f"are blank. Of hard 16×16 puzzles, the large one solves {results.fsr('Grouped', '16x16 hard')}. "
    "The paper solves no grid of either size, but its puzzles are not these. These networks are "
    "tested, not proved, so each answer needs checking."
)

# %% [markdown]
# **Exercise.** How much of Grouped's reach is due to the test-time factors? Take them away, and score
# two 25×25 puzzles.

# %% [markdown] tags=["hide-cell"]
# Much of it. The network has never had to attend to more than nine cells, or nine digits.

# %% tags=["hide-cell"]
grouped, large = Network.load("grouped"), generate(25, 2, seed, 260, "easy")
networks = {"with the factors": grouped, "without": Network(grouped.model)}
table(
    ["Live", "GPA after 8 steps"],
    [(name, f"{accuracy(each, large, 8)['gpa']:.1%}") for name, each in networks.items()],
)
