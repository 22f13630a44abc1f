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
# **Question.** Is it working step by step, like a Turing machine, that lets a language model add long numbers?
#
# **Answer.** Not in our tiny model: what carries it past its training length is being told which digits line up. With that help even
# a one-step answer is right at 100 digits, and without it no way of working is.
#
# Large language models are poor at long arithmetic. Lai and others (*Executing Arithmetic*, arXiv 2410.07896) therefore teach one
# to imitate a Turing machine, one step for each query. They call this [CAEF](../book/glossary.md#caef), the Composable Arithmetic Execution Framework.
# Their LLaMA of eight billion weights then adds numbers of 100 digits rightly about 99 times in 100. This chapter builds CAEF on
# a tiny transformer, and sets it beside a [DFST](../book/glossary.md#dfst), which learns from a machine's steps too.
#
# *You need [decimal addition](02_add10.ipynb), and the `studies` extra. It runs in about a minute.*

# %% tags=["parameters"]
profile = "quick"  # how long the live model trains: quick, full or paper
seed = 0
steps = None  # in place of the profile's
part = "add-aligner"  # the adapter whose work the live model learns, such as add, mul or router
positions = "columns"  # or rotary
problem = "What is 85 + 7?"  # for the shipped model

# %%
from dfst_book.caef import claims, display, results, teach_part
from dfst_book.caef.results import RIVAL_PLAN, SHIPPED_PLAN, counts, outcomes, rival, share
from dfst_book.claims import claims_table
from dfst_book.page import Text, keep_results
from dfst_book.parameters import read_parameters
from dfst_lib import solve_caef
from dfst_studies.caef.machines import reference
from dfst_studies.caef.model import load_model, reply
from dfst_studies.caef.notation import read_block
from dfst_studies.caef.plans import LONG_PLANS
from dfst_studies.caef.solve import SHIPPED

settings = read_parameters(globals(), "profile seed steps problem", own="part positions")
problem = settings.pop("problem")

# %% [markdown]
# ## One query, one step
#
# In CAEF the model never sees a whole
# calculation. It reads one **block** of text, a machine's state and its command, and writes the next.
# One base transformer does all the work, with a small *adapter* for each job. An adapter replaces each matrix
# $W$ by $W + U V$, where $U$ and $V$ have low rank; this is LoRA. There are 17 adapters, of four kinds:
#
# - an **aligner** for each operator turns the expression into a first block, and the halted block
#   into an equation;
# - six **executors** add, compare (three ways), reflect digits against nines, and drop a leading digit;
# - three **composers** subtract, multiply and divide, by calling executors;
# - a **router**, our addition, chooses the machine, which the paper's user does by hand.
#
# A driver swaps adapters and passes the text on. Here is each reply of the shipped model, which writes by
# itself, always taking its likeliest token. Numbers run lowest digit first, and `^` stands before the digit
# under a head. Before the `/`
# is the state: the machine, its control state (`qH` halts), the operands, the carry `flag` and the
# output. After it is the command: `set` the carry, `put` a digit, `move` the heads, `goto` a state.

# %%
queries = []
answer = solve_caef(problem, watch=queries.append)
print(display.transcript(queries))
print("answer:", answer)

# %% [markdown]
# ## An executor, and the driver
#
# An executor learns one function, from a block to the next. For addition it carries out the block's command, and then
# chooses the next command from the digits $a$ and $b$ under the heads and the carry $c$:
#
# $$\texttt{put} = (a + b + c) \bmod 10, \qquad \texttt{set} = \lfloor (a + b + c) / 10 \rfloor.$$
#
# Here is that function in Python. It only makes training examples: no answer comes from it.


# %%
def add_step(text):
    block = read_block(text)
    order = dict(word.partition("=")[::2] for word in block.command.split())
    carry, output = order.get("set", block.flag), (block.o or "") + order.get("put", "")
    a, b = (tape.replace("^", "") for tape in (block.a, block.b))
    if order["goto"] == "qH":
        return f"ADD qH a:{a} b:{b} o:{output} flag={carry} / halt"
    at = len(output)  # the column under the heads
    if at < max(len(a), len(b)):
        total = int(a[at : at + 1] or 0) + int(b[at : at + 1] or 0) + int(carry)
        command = f"set={total // 10} put={total % 10} move goto=q1"
    else:
        command = "put=1 goto=qH" if carry == "1" else "goto=qH"
    return f"ADD q1 a:{a[:at]}^{a[at:]} b:{b[:at]}^{b[at:]} o:{output} flag={carry} / {command}"


examples = [query for query in reference("9985+47") if query.adapter == "add"]
assert all(add_step(query.prompt) == query.reply for query in examples)
print(f"all {len(examples)} steps match the library's")

# %% [markdown]
# The driver knows no arithmetic. It hands each reply back as the next prompt, until the model writes the halting state.
# With `ask` for the shipped model, this is all that a sum needs. The library's driver also follows composers' calls, and
# checks the form of each reply.

# %%
model = load_model(SHIPPED)


def ask(adapter, prompt):
    return reply(model, adapter, prompt)  # greedy decoding, with that adapter in force


def drive(expression):
    block = ask("add-aligner", expression)
    while " qH " not in block:
        block = ask("add", block)
    return ask("add-aligner", block)


print(equation := drive("9985+47="))
assert equation == "9985+47=" + solve_caef("9985+47")

# %% [markdown]
# ## Composers
#
# A composer writes two lines: its own block, and the first block of the machine that it calls. To
# take 7 from 52, it reflects 7 to 92, adds 52, adds 1, and drops the leading digit of 145.

# %%
queries = []
assert solve_caef("52-7", watch=queries.append) == "45"
print(display.transcript([query for query in queries if query.adapter == "sub"]))

# %% [markdown]
# In the paper, multiplication and division are loops of additions, so they cost as many rounds as the multiplier's
# or the quotient's *value*. The authors' loop starts from a, and so returns a for a × 0; ours starts
# from 0.
#
# ## What is built in
#
# The paper tunes LLaMA 3.1-8B on plain text of up to 100 digits. Our model is tiny, trains on short
# operands, and is given help that the paper's is not:
#
# - **Columns.** A digit's position is its place in its own number, so the digits that belong together
#   are lined up. Attention turns queries and keys by the column modulo 5, in place of rotary positions, so a
#   long number has no new angles. Every token of a command gets the head's column. Two more embeddings are
#   added to a token's own: one for the last word up to it, which names a digit's number, and one for its line.
# - **A window.** A token sees the words before it, but only the digits within two columns of its own, counted
#   with no modulus. So a step
#   at 100 digits looks, locally, like a step at 10.
# - **Reversal.** In an aligner's prompt, columns are counted from the right. This does the reversing:
#   the aligner only copies column by column. The driver itself reverses nothing.
#
# The transformer has 3 layers, 64 wide, with 4 heads. Here is how one block is laid out for it.

# %% tags=["hide-input", "hide-output"]
display.layout_table(examples[3].prompt)

# %% [markdown]
# Positions come only from the text so far, never from the answer. Before the first query, plain
# Python removes spaces and leading zeros, and refuses a zero divisor, a negative difference, or an
# unknown operator or word. After the last, it checks the model's answer, and a wrong one is an error. It never
# supplies an answer.
#
# ## Live: learn one part
#
# A fresh model learns one adapter's work from short operands. This is too brief for the whole
# pipeline, which is why the shipped model answered above.

# %%
taught = teach_part(**settings)
print(f"{part}, {positions} positions, seed {seed}: {taught.lesson.steps} steps")
if taught.lesson.steps >= 100:
    assert taught.losses[-1] < taught.losses[0] / 4, "the model has stopped learning"
keep_results(settings, {f"right_at_{digits}": share for digits, share in taught.shares.items()})
display.plot_losses(taught.losses, taught.lesson.steps).captioned(
    "The live model's loss on the tokens of its replies, as training goes on."
)

# %% tags=["remove-input"]
shares = ", and ".join(f"{s:.0%} with up to {d} digits" for d, s in taught.shares.items())
Text(
    f"**Live:** trained on up to {taught.lesson.digits} digits, it is right on {shares}, "
    f"of 50 fresh queries each."
)

# %% [markdown]
# ## Recorded: the paper's table

# %% tags=["remove-input"]
(shipped,) = outcomes("model")
sizes, lessons = shipped["parameters"], results.lessons(shipped)
tokens = sum(lesson["tokens"] for lesson in lessons)
Text(f"""The shipped base has {sizes["base"]:,} parameters, and each of its adapters has {sizes["adapter"]:,}. The base learns
from all the parts' examples; then it is frozen, and each adapter learns from its own. That took {tokens / 1e6:.3g} million tokens and
{sum(lesson["seconds"] for lesson in lessons) / 60:.0f} minutes (device: {lessons[0]["device"]}), with operands of up to
{results.training_digits(SHIPPED_PLAN)} digits. There is one seed (`dfst reproduce caef --profile full`).""")

# %% [markdown]
# Each entry is the percentage of problems in which *every* reply is right, with its 95% interval. A
# cell has 200 problems, unless its counts follow in square brackets. The first operand has the given
# length; the second is as long in half of the problems, and half of the comparisons are close calls.
# Multipliers and quotients go up to 15. First the whole pipeline, router included:

# %% tags=["hide-input"]
display.by_length()

# %% tags=["remove-input"]
cells = results.cells("random")
right, total = counts(cells)
wrong = {name: total - counts(cells, name)[0] for name in ("router", "in", "executor", "out")}
Text(f"""In all, {total - right} of {total:,} problems fail. The router, which the paper does not have, errs on {wrong["router"]}.
The input aligners err on {wrong["in"]}, the executors and composers on {wrong["executor"]}, and the output aligners on {wrong["out"]}.""")

# %% [markdown]
# And each part by itself, given right input:

# %% tags=["hide-input", "hide-output"]
titles = {
    "router": "Router",
    "in": "Input aligner",
    "executor": "Executors and composers",
    "out": "Output aligner",
}
Text("\n\n".join(f"**{titles[name]}**\n\n{display.by_length(name).markdown}" for name in titles))

# %% [markdown]
# We know only these of the paper's figures, and at second hand. It tests within its training lengths.

# %% tags=["hide-input"]
display.beside_the_paper()

# %% tags=["remove-input"]
rows = outcomes("decoding")[0]["problems"]
Text(f"""For these tables we feed in the right reply, and check that each of its tokens is the model's likeliest. That takes one pass,
and is the same as letting the model write by itself. As a check, it did so on {len(rows)} problems of up to
{max(row["digits"] for row in rows)} digits: {sum(row["right"] for row in rows)} came out right, and the two ways agreed on
{sum(row["same_run"] == row["one_pass"] for row in rows)}.""")

# %% [markdown]
# ## Recorded: the reviewers' questions
#
# These come from the public discussion of the paper.
#
# ### How good must a step be?
#
# One wrong query loses the problem. The points are the shipped base during its training.

# %% tags=["hide-input"]
display.plot_compounding().captioned(
    "Whole sums that are right, against single queries that are. A 20-digit sum takes 25 "
    "queries, so if each is right with chance p, the sum is right with about p²⁵."
)

# %% [markdown]
# For 99% of 100-digit sums, about 99.99% of queries must be right. That is why the second half of
# training seeks out the model's hardest examples.
#
# ### Is it the steps, or the positions?
#
# To find out, we train rivals that learn addition alone, from scratch, with the same layers, adapter weights and compute.
# Each entry is the percentage of sums that are right, with its 95% interval.
#
# - *Columns* is our hand-written layout, which lines the digits up. *Rotary* is plain positions in the text, with no columns,
#   labels or window.
# - A *direct* model writes the sum in one query, and a *scratchpad* writes each column's working first.
# - *Reversed* is the control. It is direct, but has our columns, and writes the lowest digit first.

# %% tags=["hide-input"]
display.rivals("columns", "rotary", "direct", "scratchpad", "reversed")

# %% tags=["remove-input"]
seen = results.training_digits(RIVAL_PLAN)
rival_lessons = results.lessons(outcomes("rival", rival="columns")[0])
rival_tokens = sum(lesson["tokens"] for lesson in rival_lessons)
best_plain = max(share(rival(name, 10)) for name in ("rotary", "direct", "scratchpad"))
Text(f"""Each trained on up to {seen} digits. With plain positions, the best score at 10 digits is {best_plain:g}%. With columns, at
100 digits, **a single query scores {share(rival("reversed", 100)):g}%, and stepping {share(rival("columns", 100)):g}%**. Equal compute is hard on
CAEF, which spends most of its tokens on copying its state: with {rival_tokens / 1e6:.3g} million tokens it has not mastered even its
training length. The shipped model read {tokens / rival_tokens:.1f} times as many.""")

# %% [markdown]
# ### Can the aligner and the executor be one adapter?
#
# In the paper, merging them harms the input aligner most, as reversing digits is the hard part. Here
# the positions do the reversing, so our test is much the easier.

# %% tags=["hide-input"]
display.merging()

# %% tags=["remove-input"]
(base,) = outcomes("base")
(short, short_total), (long, long_total) = counts(shipped["base_alone"]), counts(base["base_alone"])
Text(f"""The extreme merger is the shipped base with every adapter switched off. Over all the operators it solves {short} of
{short_total} problems of {shipped["adapted"][0]["digits"]} digits, against {counts(shipped["adapted"])[0]} with them. On +, - and > it solves {long} of
{long_total} problems of {base["adapted"][0]["digits"]} digits, against {counts(base["adapted"])[0]}. Our base has seen the machines, as the
paper's has not, and so leaves its adapters little to learn.""")

# %% [markdown]
# ### Do repeated digits confuse it?
#
# The paper's model slips on operands such as `999…` and `456456…`. Ours never has to count, as columns
# do that for it, and it has such operands in its training data; so we cannot say whether the columns or the
# data prevent these slips.

# %% tags=["hide-input"]
display.by_length(kind="repeated", lengths=(10, 100))

# %% [markdown]
# ### Can it find the expression in a sentence?
#
# The router must name the machine *and* copy the expression out, on operands of up to 20 digits. It
# trains on some wordings and on random characters. It looks for the operator's sign and understands no
# words, so a regular expression could do its work. That is why `dfst caef solve` refuses any word that might change
# the answer, as in "the first digit of 8+12", before the router sees it. This table is of the router alone.

# %% tags=["hide-input"]
display.wordings()

# %% [markdown]
# ### What does an answer cost?
#
# A sum of d digits takes d + 5 queries, and each rewrites the whole state. The times are of free
# decoding on one thread of a busy CPU, on one or two problems a point. Decoding checks a draft copied
# from the prompt, which gives greedy decoding's text in fewer passes.

# %% tags=["hide-input"]
display.plot_costs().captioned(
    "What one answer costs as the operands grow, by the paper's methods."
)

# %% [markdown]
# ## Ours: long multiplication and long division
#
# By repeated addition, `1234*5678` takes 5,678 rounds. The authors name this as their main open limit. We remove it within their
# framework, with two more composers that work as one does at school, each with its own aligner. They call the
# paper's machines, and only ever for a
# multiplier or a quotient of one digit.
#
# - **Multiplying** takes each digit $d$ of $b$, from the highest, and sets $o \leftarrow 10\,o + a \times d$.
# - **Dividing** brings each digit of $a$ down to the remainder $n$. The quotient's next digit is $d = \lfloor n / b \rfloor$, and
#   $n \leftarrow n - b \times d$.
#
# Digits run lowest first, so multiplying by ten puts a 0 in front, which the composer does by copying. If a
# call recurs word for word,
# the driver reuses the block that the model wrote the first time. `dfst caef solve` uses these methods, unless it is given
# `--method paper`. Everything above this section is by the paper's.

# %%
queries = []
answer = solve_caef("1234*567", watch=queries.append)
print(display.transcript([query for query in queries if query.adapter == "longmul"][:4]))
print(f"answer: {answer}, after {len(queries)} queries")
assert answer == str(1234 * 567)

# %% tags=["hide-input"]
display.plot_methods().captioned(
    "Queries for one answer, on a logarithmic axis. By the paper's method each further digit costs ten "
    "times as many. By ours they grow with the length alone, and at most as its square."
)

# %% tags=["remove-input"]
plan = LONG_PLANS["short"]
seconds = sum(
    h["seconds"] for own in outcomes("model", long=True)[0]["adapters"].values() for h in own
)
digits = max(lesson.digits for own in plan.lessons.values() for lesson in own)
Text(f"""The {len(plan.lessons)} new adapters have rank {plan.rank}. They trained for {seconds / 60:.0f} minutes, with one seed, on operands
of up to **{digits} digits**. The base and the machines that they call are the reproduction's, unchanged.""")

# %% [markdown]
# A problem counts as right only if every reply of the whole pipeline is. The queries and seconds are means for one answer,
# on one thread of a busy CPU.

# %% tags=["hide-input"]
display.long_methods()

# %% tags=["remove-input"]
rows = [row for found in outcomes("decoding", long=True) for row in found["problems"]]
Text(f"""The times are of {len(rows)} problems that the model wrote out token by token. Of those, {sum(row["right"] for row in rows)}
came out right, and {sum(row["same_run"] == row["one_pass"] for row in rows)} agreed with their one-pass score.""")

# %% [markdown]
# ## Beside the DFST
#
# Both decoded the same sums, on the same CPU. The DFST is the trained `add10` network. "Digits
# reached" is the longest test that each passed, not where it fails.

# %% tags=["hide-input"]
display.beside_the_dfst()

# %% [markdown]
# ## The paper's claims
#
# Our shipped model reaches the paper's figures, but with a layout that the paper's model does without, and the control shows that
# this layout is enough by itself for addition. So those figures count as only partly reproduced. For the claim on prompting, the untuned
# SmolLM2-135M-Instruct was given a description and worked examples for each query.

# %% tags=["hide-input"]
claims_table(claims())

# %% [markdown]
# **Takeaway.** In the recorded study it was positions, not steps, that carried our transformer past its training length. With plain
# positions nothing got there, stepping or not; with columns and a window, even a single query did.
# They make each step local, as a grid agent's is from the start. What steps add is one model for
# seven operators, loops included, at the price of long training on its rare mistakes. Even then it is only
# tested, while the DFST, with far fewer weights and samples, can be proved.
#
# **Exercise.** `99*3` and `3*99` have the same answer. By the paper's method, which takes more queries, and about how many
# times as many?

# %% [markdown]
# <details><summary>Solution</summary>
#
# Each unit of the multiplier costs a round of three calls: a comparison and two additions. So `3*99` takes about
# thirty times as many.
#
# </details>

# %% tags=["hide-cell"] jupyter={"source_hidden": true, "outputs_hidden": true}
for product in ("99*3", "3*99"):
    print(product, len(reference(product)), "queries")
