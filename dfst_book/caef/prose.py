"""The chapter's paragraphs that hold recorded numbers."""

from statistics import mean
from typing import Any

from dfst_book.caef import results
from dfst_book.caef.display import long_label
from dfst_book.caef.results import counts, lessons, outcome, rival
from dfst_book.page import NOT_RUN, Text
from dfst_studies.caef.study import LENGTHS, LONG_TESTS, RIVAL_LENGTHS
from dfst_studies.harness.proportion import Proportion


def _millions(trained: dict[str, Any]) -> str:
    return f"{sum(lesson['tokens'] for lesson in lessons(trained)) / 1e6:.3g} million tokens"


def _where(job: str) -> str:
    found = results.recorded().by_job[job]
    return f"an {found['hardware']['gpu']}" if found["device"] == "cuda" else "a CPU"


def training() -> Text:
    model, plan = results.shipped(), results.shipped_plan()
    shape, sizes = plan["shape"], model["parameters"]
    minutes = sum(lesson["seconds"] for lesson in lessons(model)) / 60
    text = (
        f"The shipped base has {sizes['base']:,} parameters, and each of its "
        f"{len(shape['adapters'])} adapters of rank {shape['rank']} has {sizes['adapter']:,}. The "
        "base learns from all the parts' examples; then it is frozen, and each adapter learns from "
        f"its own. That took {_millions(model)} and {minutes:.0f} minutes on "
        f"{_where(results.MODEL)}, with operands of up to "
        f"{results.training_digits(plan)} digits. There is one seed "
        "(`dfst reproduce caef --profile full`)."
    )
    return Text(text)


def long_training() -> Text:
    """What the long adapters cost, and how long their training operands were."""
    if not (model := outcome(results.LONG_MODEL)):
        return Text(f"The long adapters' training is {NOT_RUN}.")
    plan = results.recorded().by_job[results.LONG_MODEL]["config"]["long"]
    seconds = sum(lesson["seconds"] for own in model["adapters"].values() for lesson in own)
    digits = max(lesson["digits"] for own in plan["lessons"].values() for lesson in own)
    return Text(
        f"The {len(plan['lessons'])} new adapters have rank {plan['rank']}. They trained for "
        f"{seconds / 60:.0f} minutes on {_where(results.LONG_MODEL)}, with one seed, on operands "
        f"of up to **{digits} digits**. The base and the machines that they call are the "
        "reproduction's, unchanged, and those had seen up to "
        f"{results.training_digits(results.shipped_plan())} digits."
    )


def long_decoding() -> Text:
    """The check of the long methods' table by free decoding, and the time of an answer."""
    tests = {test: rows for test in LONG_TESTS if (rows := results.long_decoded(*test))}
    rows = [row for own in tests.values() for row in own]
    if not rows:
        return Text(f"Free decoding is {NOT_RUN}.")
    times = ", ".join(
        f"{mean(row['seconds'] for row in own):.0f} s for {long_label(*test)} digits"
        for test, own in tests.items()
    )
    return Text(
        f"Of these problems, {len(rows)} were also written out by the model, token by token. "
        f"{sum(row['right'] for row in rows)} came out right, and "
        f"{sum(row['same_run'] == row['one_pass'] for row in rows)} agreed with their one-pass "
        f"score. On one thread of a busy CPU an answer took {times}."
    )


def agreement() -> Text:
    rows, hurt = results.decoded(), outcome("damaged-short")["damaged"]
    agreed = sum(row["same_run"] == row["one_pass"] for row in rows)
    return Text(
        "For these tables we feed in the right reply, and check that each of its tokens is the "
        "model's likeliest. That takes one pass, and is the same as letting the model write by "
        f"itself. As a check, it did so on {len(rows)} problems of up to "
        f"{max(r['digits'] for r in rows)} digits: {sum(r['right'] for r in rows)} came out right, "
        f"and the two ways agreed on {agreed}. They also agreed on {hurt['agreed']} of "
        f"{hurt['queries']} queries to a copy with noise in its weights, of which "
        f"{hurt['right']} were right."
    )


def rivals() -> Text:
    job, digits = f"{results.BUDGET}-rival-columns", results.rival_digits()
    return Text(
        "These models learn addition alone, from scratch. All have the same layers, adapter "
        f"weights and training: {_millions(outcome(job))} on {_where(job)}, with operands of up "
        f"to {digits} digits. *Rotary* means plain positions in the text, with no columns, labels "
        "or window. A *direct* model writes the sum in one query, and a *scratchpad* writes each "
        "column's working first. *Reversed* is direct, but has our columns and writes the lowest "
        "digit first."
    )


def positions() -> Text:
    def right(name: str, digits: int, part: str = "pipeline") -> str:
        scored = rival(name, digits)
        return f"{results.share(scored, part):g}%" if scored else NOT_RUN

    seen = results.rival_digits()
    unseen = min(digits for digits in RIVAL_LENGTHS if digits > seen)
    plain = (rival(name, unseen) for name in ("rotary", "direct", "scratchpad"))
    best = max(results.share(scored) for scored in plain if scored)
    return Text(
        f"With plain positions, at the training length, stepping scores {right('rotary', seen)}, "
        f"a direct answer {right('direct', seen)} and a scratchpad {right('scratchpad', seen)}. "
        f"At {unseen} digits the best of the three scores {best:g}%. With columns, at 100 digits, "
        f"stepping scores {right('columns', 100)} and a single query {right('reversed', 100)}."
    )


def adapters() -> Text:
    def scores(found: dict[str, Any]) -> str:
        (alone, total), (adapted, _) = (counts(found[key]) for key in ("base_alone", "adapted"))
        digits = found["adapted"][0]["digits"]
        return f"{alone} of {total} problems of {digits} digits, against {adapted} with them"

    return Text(
        "The extreme merger is the shipped base with every adapter switched off. Over all the "
        f"operators it solves {scores(results.shipped())}. On +, - and > it solves "
        f"{scores(outcome(f'{results.BUDGET}-base-alone'))}. Our base has seen the machines, as "
        "the paper's has not, and so leaves its adapters little to learn."
    )


def errors() -> Text:
    """Who is at fault in the paper's table."""
    cells = [cell for cell in results.cells("random") if cell["digits"] in LENGTHS]
    (right, total), (routed, _) = counts(cells), counts(cells, "router")
    others = sum(total - counts(cells, part)[0] for part in ("in", "executor", "out"))
    return Text(
        f"In all, {total - right} of {total:,} problems fail. The router, which the paper does "
        f"not have, errs on {total - routed}, and the paper's own parts on {others}. The driver "
        "notices a miscopied expression, so that ends in an error and not in a wrong answer."
    )


def pretrained() -> Text:
    config, scored = results.recorded().by_job["prompted"]["config"], outcome("prompted")
    tuned = outcome("smoke")["training"]
    first, last = tuned["add prose"]["losses"][0][1], tuned["add plain"]["losses"][-1][1]
    best = max(counts(scored, part)[0] for part in ("in", "executor", "out"))
    name = config["model"].rpartition("/")[2]
    return Text(
        f"{name}, untuned, was given a description and {config['shots']} worked "
        f"examples for each query. On {scored['problems']} sums of {config['digits']} digits it "
        f"scored {Proportion.of(*counts(scored))}, and its best single part got {best} right. "
        "It is far smaller than the models that the paper "
        "prompts.\n\nThe `paper` profile tunes such a model through peft instead, with the same "
        "examples and driver. We have only tried that it learns: in "
        f"{sum(stage['step'] for stage in tuned.values())} steps on the adding executor, "
        f"SmolLM2-135M's loss fell from {first:.2f} to {last:.2f}."
    )
