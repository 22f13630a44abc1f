"""What the recorded runs on mazes and ARC cost, in words."""

from dfst_lib.records.record import Record


def spent(record: Record) -> str:
    """The time of training alone."""
    minutes = record["outcome"]["history"]["seconds"] / 60
    return f"{minutes:.0f} CPU min" if record["device"] == "cpu" else "on a GPU"


def origin(record: Record, cost: Record | None) -> str:
    """For a run on a GPU, which one; and its time on a CPU, if a `cost` job has measured that."""
    if record["device"] == "cpu":
        return ""
    told = f" It was trained on an {record['hardware']['gpu']}."
    if not cost:
        return told
    hours = cost["outcome"]["seconds_per_update"] * record["outcome"]["history"]["step"] / 3600
    return f"{told} From a few uncompiled updates, we estimate {hours:.1f} hours on one CPU core."


def trial(record: Record | None, data: str) -> str:
    """A bullet on what has been run of the `paper` profile."""
    told = f"- **`--profile paper`** has the paper's 2M-weight model and recipe, on {data}."
    if not record:
        return f"{told} It needs a GPU. We have run it only at toy size on a CPU, in the tests."
    return (
        f"{told} We ran {record['outcome']['history']['step']} updates of it, with a batch of "
        f"{record['config']['plan']['batch']}, on an {record['hardware']['gpu']}: enough to show "
        "that it runs, and no more."
    )
