# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # CAEF: a language model as a Turing machine
#
# **Question.** A DFST learns from an agent's steps. If a transformer is shown the steps of a machine
# too, is it then exact on long inputs, and what has to be built in?
#
# *Needs: [decimal addition](02_add10.ipynb), and the `studies` extra. Runs in under a minute.*

# %% tags=["parameters"]
profile = "quick"  # how long the live model trains: quick, full or paper
seed = 0
steps = None  # in place of the profile's
part = "add-aligner"  # the adapter whose work the live model learns, such as add, mul or router
positions = "columns"  # or rotary
problem = "What is 85 + 7?"  # for the shipped model

# %%
from dfst_book.caef import claims, display, prose, teach
from dfst_book.claims import claims_table
from dfst_book.page import Text
from dfst_book.parameters import read_parameters
from dfst_lib import solve_caef

settings = read_parameters(globals(), "profile seed steps problem", own="part positions")
problem = settings.pop("problem")

# %% [markdown]
# ## One query, one step
#
# In CAEF (Lai et al., *Executing Arithmetic*, arXiv 2410.07896), the model never sees a whole
# calculation. It reads one **block** of text, a machine's state and its command, and writes the next.
# One base transformer carries a LoRA adapter for each kind of work:
#
# - an **aligner** for each operator turns the expression into a first block, and the halted block
#   into an equation;
# - six **executors** add, compare (three ways), reflect digits against nines, and drop a leading digit;
# - three **composers** subtract, multiply and divide, by calling executors;
# - a **router**, our addition, chooses the machine, which the paper's user does by hand.
#
# A driver swaps adapters and passes the text on. Here is each reply of the shipped model, decoded
# freely. Numbers run lowest digit first, and `^` stands before the digit under a head. Before the `/`
# is the state: the machine, its control state (`qH` halts), the operands, the carry `flag` and the
# output. After it is the command: `set` the carry, `put` a digit, `move` the heads, `goto` a state.

# %%
queries = []
answer = solve_caef(problem, watch=queries.append)
print(display.transcript(queries))
print("answer:", answer)

# %% [markdown]
# A composer writes two lines: its own block, and the first block of the machine that it calls. To
# take 7 from 52, it reflects 7 to 92, adds 52, adds 1, and drops the leading digit of 145.

# %%
queries = []
assert solve_caef("52-7", watch=queries.append) == "45"
print(display.transcript([query for query in queries if query.adapter == "sub"]))

# %% [markdown]
# Multiplication and division are loops of additions, so they cost as many rounds as the multiplier's
# or the quotient's *value*. The authors' loop starts from a, and so returns a for a × 0; ours starts
# from 0.
#
# ## What is built in
#
# The paper tunes LLaMA 3.1-8B on plain text of up to 100 digits. Our model is tiny, trains on short
# operands, and is given help that the paper's is not:
#
# - **Columns.** A digit's position is its place in its own number, so the digits that belong together
#   are lined up. Columns are counted modulo 5, so a long number has no new ones. A digit is also
#   labelled with its number's name and its line, and a command is placed in the head's column.
# - **A window.** A token sees the words before it, but only the digits within two columns. So a step
#   at 100 digits looks, locally, like a step at 10.
# - **Reversal.** In an aligner's prompt, columns are counted from the right. This does the reversing:
#   the aligner only copies column by column. The driver itself reverses nothing.
#
# Positions come only from the text so far, never from the answer. Before the first query, plain
# Python removes spaces and leading zeros, and refuses a zero divisor, a negative difference or an
# unknown operator. It never supplies an answer.
#
# ## Live: learn one part
#
# A fresh model learns one adapter's work from short operands. This is too brief for the whole
# pipeline, which is why the shipped model answered above.

# %%
taught = teach(**settings)
print(f"{part}, {positions} positions, seed {seed}: {taught.lesson.steps} steps")
if taught.lesson.steps >= 100:
    assert taught.losses[-1] < taught.losses[0] / 4, "the model has stopped learning"
display.plot_losses(taught.losses, taught.lesson.steps)

# %% tags=["hide-input"]
shares = ", and ".join(f"{s:.0%} with up to {d} digits" for d, s in taught.shares.items())
Text(
    f"**Live:** trained on up to {taught.lesson.digits} digits, it is right on {shares}, "
    f"of 50 fresh queries each."
)

# %% [markdown]
# ## Recorded: the paper's table

# %% tags=["hide-input"]
prose.training()

# %% [markdown]
# Each entry is the percentage of problems in which *every* reply is right, with its 95% interval. A
# cell has 200 problems, unless its counts follow in square brackets. The first operand has the given
# length; the second is as long in half of the problems, and half of the comparisons are close calls.
# Multipliers and quotients go up to 15. First the whole pipeline, router included:

# %% tags=["hide-input"]
display.by_length()

# %% tags=["hide-input"]
prose.errors()

# %% [markdown]
# And each part by itself, given right input:

# %% tags=["hide-input", "hide-output"]
display.by_part()

# %% [markdown]
# We know only these of the paper's figures, and at second hand. It tests within its training lengths.

# %% tags=["hide-input"]
display.beside_the_paper()

# %% tags=["hide-input"]
prose.agreement()

# %% [markdown]
# ## Recorded: the reviewers' questions
#
# These come from the public discussion of the paper.
#
# ### How good must a step be?
#
# One wrong query loses the problem. The points are the shipped base during its training.

# %% tags=["hide-input"]
display.plot_compounding()

# %% [markdown]
# For 99% of 100-digit sums, about 99.99% of queries must be right. That is why the second half of
# training seeks out the model's hardest examples.
#
# ### Is it the steps, or the positions?
#
# Equal compute is a hard test for CAEF, which spends most of its tokens on copying its state. Its
# rows here have not quite learned their training length; the shipped model trained three times as long.

# %% tags=["hide-input"]
prose.rivals()

# %% tags=["hide-input"]
display.rivals("columns", "rotary", "direct", "scratchpad", "reversed")

# %% tags=["hide-input"]
prose.positions()

# %% [markdown]
# ### Can the aligner and the executor be one adapter?
#
# In the paper, merging them harms the input aligner most, as reversing digits is the hard part. Here
# the positions do the reversing, so our test is much the easier.

# %% tags=["hide-input"]
display.merging()

# %% tags=["hide-input"]
prose.adapters()

# %% [markdown]
# ### Would prompting do?

# %% tags=["hide-input"]
prose.pretrained()

# %% [markdown]
# ### Do repeated digits confuse it?
#
# The paper's model slips on operands such as `999…` and `456456…`. Ours never has to count, as columns
# do that for it, and it has such operands in its training data; so this cannot tell the two causes apart.

# %% tags=["hide-input"]
display.repeated_digits()

# %% [markdown]
# ### Can it find the expression in a sentence?
#
# The router must name the machine *and* copy the expression out, on operands of up to 20 digits. It
# trains on some wordings and on random characters. It looks for the operator's sign and understands no
# words, so a regular expression could do its work: "seven plus two" is refused, and "a third of 8+1" gets 9.

# %% tags=["hide-input"]
display.wordings()

# %% [markdown]
# ### What does an answer cost?
#
# A sum of d digits takes d + 5 queries, and each rewrites the whole state. The times are of free
# decoding on one thread of a busy CPU, on one or two problems a point. Decoding checks a draft copied
# from the prompt, which gives greedy decoding's text in fewer passes.

# %% tags=["hide-input"]
display.plot_costs()

# %% [markdown]
# ## Beside the DFST
#
# Both decoded the same sums, on the same CPU. The DFST is the trained `add10` network. "Digits
# reached" is the longest test that each passed, not where it fails.

# %% tags=["hide-input"]
display.beside_the_dfst()

# %% [markdown]
# ## The paper's claims

# %% tags=["hide-input"]
claims_table(claims())

# %% [markdown]
# **Takeaway.** Positions, not steps, carried our transformer past its training length. With plain
# positions nothing got there, stepping or not; with columns and a window, even a single query did.
# They make each step local, as a grid agent's is from the start. What steps add is one model for
# seven operators, loops included, at the price of a long drill on rare mistakes. Even then it is only
# tested, while the DFST, with far fewer weights and samples, can be proved.
#
# **Exercise.** `99*3` and `3*99` have the same answer. Which takes more queries, and about how many
# times as many?

# %% tags=["hide-cell"]
from dfst_studies.caef.machines import reference

for product in ("99*3", "3*99"):
    print(product, len(reference(product)), "queries")
# Each unit of the multiplier costs a round of three calls: a comparison and two additions. So
# `3*99` takes about thirty times as many.
