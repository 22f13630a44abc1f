# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Mazes and ARC
#
# **Question.** Does the Sudoku network also learn mazes and picture puzzles, and does that carry over to larger ones?
#
# **Answer.** It learns small mazes in minutes, but is lost on one a few cells wider unless it is told which cells are adjacent. On small
# picture puzzles it beats copying the input, though our training is far too short to test the paper's score.
#
# The paper's network, [SE-RRM](../book/glossary.md#se-rrm), finds the shortest path in 89% of hard 30×30 mazes. And it solves 45% of the tasks of
# ARC-AGI-1, a set of picture puzzles in which a rule must be guessed from a few examples. With two million weights, that matches its larger
# forerunners, HRM and TRM. Those runs need a GPU, so this chapter runs the same machinery on small mazes and small tasks.
#
# *You need [Sudoku](11_sudoku.ipynb), for the model, and the `studies` extra. It runs in about a minute.*

# %% tags=["parameters"]
profile = "quick"
seed = 0
size = None  # of the live run's mazes, from 6 to 30
steps = None  # training updates, in each of the two live runs
tasks = None  # an ARC file or folder, in place of our generated tasks
device = "cpu"

# %%
from IPython.display import display

from dfst_book import arc as arc_report
from dfst_book import maze as maze_report
from dfst_book.page import Text, keep_results, source, table
from dfst_book.parameters import read_parameters
from dfst_studies.harness.records import Records
from dfst_studies.serrm.arc import train as arc
from dfst_studies.serrm.maze.data import generate, score
from dfst_studies.serrm.maze.train import learn, load_model, solve

asked = read_parameters(globals(), "profile seed size steps device", own="tasks")
run = {"seed": asked.get("seed", 0), "device": asked.get("device", "cpu"), "rounds": 5}
maze_plan, training, test = maze_report.prepare(asked)
arc_plan, split, side, too_large = arc_report.prepare(asked)
maze_records, arc_records = Records.read("maze"), Records.read("arc")

# %% [markdown]
# ## Mazes
#
# The network sees walls, a start and a goal, and must redraw the maze with a shortest path in it. A
# wall is not interchangeable with a goal, so **[symbol equivariance](../book/glossary.md#symbol-equivariance) is switched off**: each symbol has its
# own embedding, and the output layer sees all of a cell's symbols at once. It is the last chapter's model with
# *no equivariance*.
#
# Our generator scatters walls about as densely as the paper's Maze-Hard does, and keeps the mazes whose
# shortest path has at least twice as many moves as the maze is wide. Such mazes have loops, and often several
# shortest paths.
# So there are two scores:
#
# - **Exact:** every cell matches the one reference answer. This is the paper's score.
# - **Valid:** the maze is unchanged, and the marked cells are some shortest path and nothing more.
#
# There are two networks as well. **SE-RRM** has the paper's attention, which must discover from
# rotary positions which cells are adjacent. **Neighbours** is ours, and is told: each of its four
# heads sees the one cell above, below, left or right. It is the one that learns soonest, so the
# live run uses it.
#
# ### Live: a short run
#
# The default run is too short to master even 6×6 mazes, so the cell asserts only a falling loss.

# %%
model, history = learn(maze_plan, training, None, **run)
print(f"{type(model).__name__}, seed {run['seed']}: {history.step:,} updates", end=" ")
print("on {}×{} mazes".format(*test.questions.shape[1:]))

first, last = history.losses[0][1], history.losses[-1][1]
if steps is None:
    assert last < 0.7 * first
scores = score(test, solve(model, test.questions, maze_plan.test_steps))
keep_results(asked, {"maze_valid": scores["valid"], "mazes": scores["mazes"]})
Text(
    f"The loss went from {first:.2f} to {last:.2f}. Of {scores['mazes']} unseen mazes, "
    f"{scores['valid']} get a valid shortest path, and {scores['exact']} the exact one."
)

# %% [markdown]
# ### Live: the shipped model
#
# This is one of the recorded models below. The pictures show a new maze of the size that it trained
# on, and one of twice the side, where it can go wrong. No search runs: each cell is the network's
# likeliest symbol.

# %%
shipped, best = load_model(), maze_report.shipped(maze_records)
fresh = generate(20, best.size, seed=run["seed"] + 1, part="test")
scores = score(fresh, solve(shipped, fresh.questions, int(best.steps)))
assert scores["valid"] >= 14
display(Text(f"{maze_report.label(best.model)} solves {scores['valid']} of {scores['mazes']}."))
for size in (best.size, 2 * best.size):
    maze = generate(1, size, run["seed"], "validation").questions[0]
    caption = (
        f"The path that the network marks in a maze of {size}×{size}, after more and more steps. "
        "Once it has settled, the panels are alike."
    )
    display(maze_report.solving(shipped, maze).captioned(caption))

# %% [markdown]
# ### Recorded
#
# `dfst reproduce maze --profile full` trains each network at one size, and tests it on generated
# mazes whose walls it has not seen. Each has one seed, and its number of steps at test was chosen on
# validation mazes. Brackets hold 95% intervals. The published rows are for
# Maze-Hard, whose paths take over a hundred moves, so they are **not comparable** with ours.

# %% tags=["hide-input"]
display(maze_report.main_table(maze_records))
maze_report.curves(maze_records).captioned(
    "The share of valid shortest paths, as training goes on (left) and against the steps taken at"
    " test time (right)."
)

# %% [markdown]
# This is what training took. For a run on a GPU, the CPU time is an estimate from a few uncompiled updates.
# `--profile paper` has the paper's model and recipe, on Maze-Hard; we have no score from it.

# %% tags=["hide-input"]
maze_report.training_table(maze_records)

# %% [markdown]
# Besides size, our runs differ from the paper's in their recipe: Muon, a softmax loss, fewer
# passes in a step, a few steps for each maze, and output weights that start at a tenth of their
# usual size. They also see tens of thousands of mazes, where the paper repeats a thousand.
#
# Has a network learned to search, or only to search mazes of its own size? These are the valid
# shortest paths at other sizes, with no further training, after the steps in brackets. Each network
# has one seed. A dash marks a size at which it was not tested.

# %% tags=["hide-input"]
maze_report.sizes_table(maze_records)

# %% [markdown]
# ## ARC
#
# An ARC task shows a few pairs of grids, and asks for the output of a new input. The network never
# has those demonstrations in view. Instead:
#
# 1. Each task gets a learned **embedding** for each of its **eight orientations**. The demonstrations
#    are training data, those of the scored tasks included, and the rule has to end up in the embedding.
# 2. Colours are interchangeable symbols, so the network cannot tell red from blue. A task's embedding is
#    therefore a vector $u$ and a number $r_s$ for each symbol, which join the grid's own embedding:
#    $e_{s,c} + u + r_s$. Only $r_s$ can say that a task paints in red.
# 3. At test the network answers in all eight orientations. The answers are turned back and **vote**.
# 4. **pass@2** accepts either of the two most frequent answers, if its shape and every cell are right.
#
# Each grid is `painted` on a square *canvas* of padding, with a line of end markers below it and to its right.
# In training, a pair is shifted to a random place on it. The network writes a whole canvas, and its answer is
# `cropped` to the largest rectangle of colours at the top left. That is how it chooses a shape.
#
# A new task thus means more training, unlike a new Sudoku. This is the vote:

# %% tags=["hide-input"]
source(arc.Solver.guesses)

# %% [markdown]
# ### Live: generated tasks
#
# By default these are **not ARC**, but our own tasks in its style: four easy rules, on grids up to
# 4×4, with eight demonstrations each. They show that the machinery works. To try real ones, set
# `tasks` to a task's JSON file, a folder of them, or a file of challenges. Only the `paper` profile takes
# grids beyond 10×10.

# %%
solver, history = arc.learn(arc_plan, split, side, **run)
guesses = solver.guesses(split.test)
print(f"{len(split.test)} {'of your' if tasks else 'generated'} tasks", end=" ")
print(f"on a {side}×{side} canvas: {history.step:,} updates")
if too_large:
    print(f"{len(too_large)} more are too large, and are not scored: {', '.join(too_large)}")

if steps is None and tasks is None:
    assert arc.pass_at(arc.ranks(split.test, guesses)) >= 0.25
if any(task.answers for task in split.test.values()):
    ours, copy = (arc.score(split.test, each) for each in (guesses, arc.copied(split.test)))
    ours, copy = arc_report.solved(ours), arc_report.solved(copy)
    display(Text(f"By pass@2 it solves {ours}; copying the input solves {copy}."))
else:
    display(Text("These tasks come without answers, so the guesses are not scored."))
arc_report.guessed(split.test, guesses).captioned(
    "Each row is one task: a demonstration on the left, then a test input, the first guess, and "
    "the answer."
)

# %% [markdown]
# ### Recorded: ARC-AGI-1
#
# `dfst reproduce arc --profile full --data DIR` takes the tasks whose grids all fit 10×10, from a
# folder that `dfst download arc --out DIR` has filled. The *brief* run trains for minutes on one core, and the
# *small* one for longer on a GPU. A task with several test inputs can be solved in part, so a count of tasks
# need not be whole. *Cells* is the share that the first guess gets
# right, counting none if its shape is wrong. The published rows are for all 400 evaluation tasks, by
# networks with 2M weights or more.

# %% tags=["hide-input"]
arc_report.main_table(arc_records)

# %% [markdown]
# Each run has one seed. Its weights are counted without the task embeddings.

# %% tags=["hide-input"]
arc_report.training_table(arc_records)

# %% tags=["remove-input"]
found = arc_report.longest(arc_records)["outcome"]
counts, held = found["tasks"], found["validation"]
Text(f"""
The longest run trains on {found["training_pairs"]:,} pairs. They are every pair of {counts["taught"]} tasks, from ARC's
training set and from ConceptARC, a further set in its style; and only the demonstrations of the {counts["test"]} evaluation
tasks and {counts["validation"]} validation tasks that we score. On validation it solves {arc_report.solved(held["model"])},
and copying the input {arc_report.solved(held["copy"])}. Asked for an evaluation task's first demonstration, which is in its
training data, it solves {arc_report.solved(found["test"]["demonstration"])}.
""")

# %% [markdown]
# A network that cannot reproduce all its demonstrations is short of training, so its score is a lower
# bound for the method. The brief run is not clearly better than copying.
#
# Our recipe departs from the paper's as it does for mazes, and further: a step is one or two passes
# in place of twelve, a pair gets two steps in place of sixteen, the task embeddings learn
# about ten times as fast, and a quarter of the pairs are not shifted on the canvas.
#
# ARC-AGI-2 has jobs of its own (`--only "*-agi-2"`). The two generations never mix, as most of the
# first's evaluation tasks are training tasks of the second. Only two of its 120 evaluation tasks fit
# 10×10, so a score there needs `--profile paper`, with its 30×30 canvas and a GPU.
# [The verdicts](../book/claims.md) have our result on those two.

# %% [markdown]
# **Takeaway.** In the recorded runs both networks learn to draw shortest paths in minutes on one core. The one with the
# paper's attention is lost on a maze a few cells wider. The one that is told which cells are adjacent
# carries over, but less and less well, and it is only tested. It solves most of Maze-Hard's only after training
# on 12×12 mazes, on a GPU. Compare
# the [maze agent](09_own_algorithm.ipynb), which is shown every step of an algorithm for mazes without
# loops, and goes from 7×7 to 201×201. On small ARC tasks a small SE-RRM beats copying, but our
# training is far too short to test the paper's figure.
#
# **Exercise.** A pass of Neighbours carries information two cells, and a step has four passes. Is the
# shipped model on larger mazes just short of steps? Give it more, and look at how it fails.

# %% [markdown]
# <details><summary>Solution</summary>
#
# A few steps help, as information must cross the maze. Then the score levels off, so more steps are not all
# that it lacks.
#
# </details>

# %% tags=["hide-cell"] jupyter={"source_hidden": true, "outputs_hidden": true}
from dfst_studies.serrm.maze.study import by_steps

larger = generate(10, best.size + 6, part="validation")
found = by_steps(shipped, larger, 16)["steps"]
table(
    ["Steps", "Valid, of 10", "Faults"],
    [
        (n, s["valid"], ", ".join(f"{k}: {v}" for k, v in s["faults"].items()))
        for n, s in found.items()
    ],
)
