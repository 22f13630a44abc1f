"""Figures and tables for chapter 14: proofs of a softmax DFST's trained weights."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import torch

from dfst_book.page import BLUE, GREY, NOT_RUN, ORANGE, Picture, Text, picture, table
from dfst_book.results import duration, recorded, share_proved, span, waiting_time
from dfst_lib.model.controller import Controller
from dfst_studies.dfst.weights import SEEDS, STUDY, jobs
from dfst_studies.harness.records import Records

CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])  # where three units' states are drawn


@torch.no_grad()
def plot_creep(networks: Mapping[str, Controller], digit: str, steps: int = 10_000) -> Picture:
    """How far each state turns from where it stood after 20 digits, as one digit repeats."""
    alt = "The linear state turns further with every digit; the softmax state stays where it is."
    with picture(alt) as result:
        (axes,) = result.axes
        for label, network in networks.items():
            state, read, states = network.start(1), torch.tensor([network.symbols.index(digit)]), []
            for _ in range(steps):
                states.append(state := network.step(state, read)[0])
            turned = torch.nn.functional.normalize(torch.cat(states[19:]).double())
            distances = (turned[1:] - turned[0]).norm(dim=1).clamp(min=1e-9)
            axes.loglog(range(21, steps + 1), distances, label=label)
        axes.set(xlabel=f"digits read, all of them {digit}", ylabel="state's change since digit 20")
        result.legend()
    return result


def plot_regions(A: torch.Tensor, floor: torch.Tensor, next_floor: torch.Tensor) -> Picture:
    """For three units: a region, and its image under one step inside the next region."""
    alt = "Two triangles of all states. A small triangle in the first maps into one in the second."
    with picture(alt, columns=2, height=3.2) as result:
        corners = [(low + (1 - low.sum()) * torch.eye(3)).numpy() for low in (floor, next_floor)]
        inside = np.random.default_rng(0).dirichlet([0.6] * 3, 300) @ corners[0]
        image = (torch.tensor(inside).float() @ A.T).softmax(1).numpy()
        titles = "a region, and some states in it", "the same states, a step later"
        for axes, region, states, title in zip(
            result.axes, corners, (inside, image), titles, strict=True
        ):
            axes.fill(*CORNERS.T, fill=False, color=GREY)
            axes.fill(*(region @ CORNERS).T, color=BLUE, alpha=0.25)
            axes.plot(*(states @ CORNERS).T, ".", color=ORANGE, markersize=2)
            for unit, (x, y) in enumerate(CORNERS):
                axes.text(x, y + (0.03 if y else -0.08), f"unit {unit}", ha="center")
            axes.set(title=title, aspect="equal", ylim=(-0.1, 1))
            axes.set_axis_off()
    return result


def proof_table() -> Text:
    """For each task: the seeds whose weights were proved, and what that cost."""
    rows = []
    for task, label in ((name, kind) for kind in SEEDS for name in SEEDS[kind]):
        found = (records := recorded(STUDY, task, label)).outcomes
        proved = [outcome for outcome in found if outcome["verdict"] == "proved"]
        checks = [outcome["seconds"]["check"] for outcome in proved]
        longest = max((record["cpu_seconds"] for record in records), default=0)
        rows.append(
            [
                task,
                "runs and walks" if label == "walks" else "runs",
                span((outcome["traces"] for outcome in found), ","),
                share_proved(records) if records else NOT_RUN,
                waiting_time(records),
                duration(longest) if longest else None,
                span((outcome["proof"]["triples"] for outcome in proved), ","),
                f"{max(checks):.1f}\u00a0s" if checks else None,
            ]
        )
    header = ["Task", "Learns from", "Traces", "Proved", "Median time", "Longest", "Regions"]
    return table([*header, "Longest check"], rows)


def _labelled(label: str) -> Records:
    return Records.read(STUDY).of(jobs("full"), label=label)


def noise_table() -> Text:
    """The shipped networks' noisy copies, by verdict and by whether they were seen to fail."""
    kinds = "proved, passes", "unproved, passes", "unproved, fails", "proved, fails"
    by_noise: dict[float, Counter[str]] = {}
    for outcome in _labelled("perturbed").outcomes:
        for row in outcome["noises"]:
            by_noise.setdefault(row["noise"], Counter()).update({k: row.get(k, 0) for k in kinds})
    rows = ([f"{noise:g}", n.total(), *(n[k] for k in kinds)] for noise, n in by_noise.items())
    header = [f"{kind.capitalize().replace(',', ', and')} the test" for kind in kinds]
    return table(["Noise's standard deviation", "Copies", *header], rows)


def leak_table() -> Text:
    """The networks that were built to fail late: when each did, and its verdict."""
    rows = [
        [record["config"]["task"], f"{row['leak']:g}", row["fails_at"], row["verdict"]]
        for record in _labelled("leaky")
        for row in record["outcome"]["leaks"]
    ]
    return table(["Task", "Leak", "First wrong step", "Verdict"], rows)


def states_inspected() -> tuple[int, int]:
    """How many states of real runs were held against the certificates, and how many lay outside."""
    found = _labelled("perturbed").outcomes
    return sum(o["steps"] for o in found), sum(o["outside"] for o in found)
