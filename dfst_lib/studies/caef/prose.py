"""The chapter's paragraphs that hold recorded numbers."""

from typing import Any

from dfst_lib.show.page import Text
from dfst_lib.studies.caef import records
from dfst_lib.studies.caef.layout import PERIOD
from dfst_lib.studies.caef.plans import rival_plan
from dfst_lib.studies.caef.records import counts, lessons, outcome, percent, rival
from dfst_lib.studies.caef.study import LENGTHS, PROBLEMS
from dfst_lib.studies.caef.tables import NOT_RUN


def _millions(trained: dict[str, Any]) -> str:
    return f"{sum(lesson['tokens'] for lesson in lessons(trained)) / 1e6:.3g} million tokens"


def _where(job: str) -> str:
    found = records.records()[job]
    return f"an {found['hardware']['gpu']}" if found["device"] == "cuda" else "a CPU"


def training() -> Text:
    model, plan = records.shipped(), records.shipped_plan()
    shape, sizes = plan["shape"], model["parameters"]
    minutes = sum(lesson["seconds"] for lesson in lessons(model)) / 60
    text = (
        f"The shipped base has {sizes['base']:,} parameters, and each of its "
        f"{len(shape['adapters'])} adapters of rank {shape['rank']} has {sizes['adapter']:,}. The "
        "base learns from all the parts' examples; then it is frozen, and each adapter learns from "
        f"its own. That took {_millions(model)} and {minutes:.0f} minutes on "
        f"{_where(records.MODEL)}, with operands of up to "
        f"{records.training_digits(plan)} digits. There is one seed "
        "(`dfst reproduce caef --profile full`)."
    )
    if any(c["problems"] < PROBLEMS and c["digits"] in LENGTHS for c in records.cells()):
        text += (
            " Scoring long operands costs far more than the training did, so some cells are only "
            "samples, or have not run; the same command completes them."
        )
    if speed := outcome("cost"):
        text += (
            f" As an estimate, one CPU thread trains on {speed['training']:,} tokens a second, and "
            f"scores {speed['scoring']:,}."
        )
    return Text(text)


def agreement() -> Text:
    rows, hurt = records.decoded(), outcome("damaged-short")["damaged"]
    agreed = sum(row["same_run"] == row["one_pass"] for row in rows)
    return Text(
        "The tables score each right reply in one pass, which asks whether greedy decoding would "
        f"write it. As a check, {len(rows)} problems of up to {max(r['digits'] for r in rows)} "
        f"digits were decoded freely, as the command does: {sum(r['right'] for r in rows)} came "
        f"out right, and the two ways agreed on {agreed}. A copy with noise in its weights got "
        f"{hurt['right']} of {hurt['queries']} queries right, and they agreed on {hurt['agreed']}."
    )


def rivals() -> Text:
    budget = records.rival_budget()
    job, digits = f"{budget}-rival-columns", records.training_digits(rival_plan(budget, "columns"))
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
        return f"{records.share(scored, part):g}%" if scored else NOT_RUN

    seen, unseen = records.rival_digits(), 2 * records.rival_digits()
    text = (
        f"With plain positions, at {seen} digits, stepping scores {right('rotary', seen)}, "
        f"a direct answer {right('direct', seen)} and a scratchpad {right('scratchpad', seen)}. "
        f"At {unseen} digits the input aligner scores {right('columns', unseen, 'in')} with "
        f"columns and {right('rotary', unseen, 'in')} without, and the executor "
        f"{right('columns', unseen, 'executor')} and {right('rotary', unseen, 'executor')}."
    )
    text += f" With columns, a single query scores {right('reversed', 100)} at 100 digits."
    if records.rival_budget() == "short":
        text += (
            "\n\nSo at this budget it is the positions that carry a model to longer sums, and "
            "stepping does not pay. CAEF's executor needs more than this: the shipped one trained "
            f"longer, and on operands longer than the {PERIOD} columns after which positions "
            "repeat. We have not separated those two causes."
        )
    return Text(text)


def adapters() -> Text:
    (alone, total), (adapted, _) = (counts(records.shipped()[k]) for k in ("base_alone", "adapted"))
    return Text(
        "The extreme merger is the shipped base with every adapter switched off. Over all the "
        f"operators it solves {alone} of {total} five-digit problems, against {adapted} with them. "
        "Our base has seen the machines, as the paper's has not, and so leaves its adapters "
        "little to learn."
    )


def pretrained() -> Text:
    config, scored = records.records()["prompted"]["config"], outcome("prompted")
    tuned = outcome("smoke")["training"]
    first, last = tuned["add prose"]["losses"][0][1], tuned["add plain"]["losses"][-1][1]
    best = max(counts(scored, part)[0] for part in ("in", "executor", "out"))
    name = config["model"].rpartition("/")[2]
    return Text(
        f"{name}, untuned, was given a description and {config['shots']} worked "
        f"examples for each query. On {scored['problems']} sums of {config['digits']} digits it "
        f"scored {percent(*counts(scored))}, and its best single part got {best} right. "
        "It is far smaller than the models that the paper "
        "prompts.\n\nThe `paper` profile tunes such a model through peft instead, with the same "
        "examples and driver. We have only tried that it learns: in "
        f"{sum(stage['step'] for stage in tuned.values())} steps on the adding executor, "
        f"SmolLM2-135M's loss fell from {first:.2f} to {last:.2f}."
    )
