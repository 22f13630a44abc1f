"""The study's records, as arrays. A run that missed the validation bar is NaN in all of them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray
from scipy.stats import spearmanr

from dfst_lib.files import PathLike
from dfst_lib.records.record import PUBLISHED, Record, load_records
from dfst_studies.zero.corpus import corpus_name
from dfst_studies.zero.saving import Saving, mean, savings
from dfst_studies.zero.study import EXAMPLES, STUDY

Outcome = dict[str, Any]
CUTOFFS = (0.0, 0.2, 0.4, 0.6)  #: cosines above which two digits are neighbours
CUTOFF = 0.4  #: the one that is plotted


def scores(runs: Iterable[Outcome]) -> ndarray:
    return np.array([run["test"] if run["counts"] else np.nan for run in runs])


class Results:
    """The records in `folder` of one network, pretrained on the text in `data` if that is given.

    `label` begins the names of its jobs: "small", "long", "large", or a Hugging Face model's.
    """

    def __init__(
        self, label: str = "small", folder: PathLike = PUBLISHED, data: str | None = None
    ) -> None:
        corpus = corpus_name(data)
        self.records: list[Record] = [
            record
            for record in load_records(STUDY, folder)
            if record["job"].startswith(f"{label}-")
            and record["config"].get("reading", {"corpus": corpus})["corpus"] == corpus
            and "-smoke-" not in record["job"].removeprefix(label)
        ]
        self.done = [record for record in self.records if record["outcome"]]

    @cached_property
    def all_runs(self) -> list[Outcome]:
        """Each once: zero-shot on 0 is one of the controls too."""
        found: dict[tuple[Any, ...], Outcome] = {}
        for record in sorted(self.done, key=lambda record: "-examples" not in record["job"]):
            for run in record["outcome"].get("runs", ()):
                key = tuple(run[k] for k in ("base", "digit", "examples", "pretraining", "seed"))
                found.setdefault(key, run)
        return [*found.values()]

    def runs(
        self, pretraining: str, examples: int = 0, base: int = 10, digit: int | None = 0
    ) -> list[Outcome]:
        """In order of seed."""
        wanted = {"pretraining": pretraining, "examples": examples, "base": base, "digit": digit}
        return [run for run in self.all_runs if wanted.items() <= run.items()]

    def english(self, pretraining: str) -> Outcome | None:
        found = (r for r in self.done if r["config"].get("pretraining") == pretraining)
        return next((record["outcome"] for record in found), None)

    def agents(self, picking: str, examples: int, failed: bool = False) -> list[Outcome]:
        """The outcomes of the DFST's runs."""
        wanted = {"picking": picking, "examples": examples}.items()
        records = self.records if failed else self.done
        return [record["outcome"] for record in records if wanted <= record["config"].items()]

    def accuracy(self, pretraining: str, examples: int = 0) -> float:
        """The mean test score of the runs that count, with 0 held out of base 10."""
        return float(mean(scores(self.runs(pretraining, examples))))

    def _by_seed(self, columns: list[list[Outcome]], seeds: Iterable[int]) -> ndarray:
        rows = {seed: row for row, seed in enumerate(seeds)}
        found = np.full((len(rows), len(columns)), np.nan)
        for column, runs in enumerate(columns):
            runs = [run for run in runs if run["seed"] in rows]
            found[[rows[run["seed"]] for run in runs], column] = scores(runs)
        return found

    def few_shot(self, pretraining: str) -> ndarray:
        """`[seed, number of examples]`"""
        seeds = sorted({run["seed"] for run in self.all_runs if run["examples"]})
        return self._by_seed([self.runs(pretraining, count) for count in EXAMPLES], seeds)

    def savings(self, pretraining: str = "filtered") -> list[Saving]:
        return savings(EXAMPLES, self.few_shot("none"), self.few_shot(pretraining))

    def by_digit(self, pretraining: str, base: int) -> ndarray:
        """`[seed, held-out digit]`, zero-shot."""
        columns = [self.runs(pretraining, 0, base, digit) for digit in range(base)]
        return self._by_seed(columns, sorted({run["seed"] for runs in columns[1:] for run in runs}))

    def similarity(self, pretraining: str, base: int) -> ndarray:
        """`[seed, digit, digit]` cosines of the embeddings, from runs that held nothing out."""
        runs = self.runs(pretraining, 0, base, None)
        return np.array([run["similarity"] for run in runs if run["counts"]]).reshape(
            -1, base, base
        )

    def neighbours(self, pretraining: str, base: int, cutoff: float) -> ndarray:
        """For each digit, how many others are closer than `cutoff`: the mean over the seeds."""
        return mean((self.similarity(pretraining, base) > cutoff).sum(-1) - 1)

    def correlation(self, pretraining: str, base: int, cutoff: float) -> float:
        """Spearman's, over the digits, of neighbours with accuracy; NaN if most are not run."""
        counts = self.neighbours(pretraining, base, cutoff)
        accuracy = mean(self.by_digit(pretraining, base))
        known = np.isfinite(counts + accuracy)
        counts, accuracy = counts[known], accuracy[known]
        varied = len(counts) > base / 2 and np.ptp(counts) > 0 and np.ptp(accuracy) > 0
        return float(spearmanr(counts, accuracy).statistic) if varied else np.nan
