"""The form that every study's report takes, and the rule behind its verdicts."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np

from jaxgames.evaluation.intervals import mean_interval

CLAIMS_HEADER = ("The paper's claim", "Our figure [95% interval]", "Verdict")


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float

    @classmethod
    def over(cls, runs: np.ndarray) -> "Estimate":
        """From one figure for each independent run."""
        mean = float(runs.mean())
        return cls(mean, *mean_interval(mean, float(runs.var()), len(runs)))

    @classmethod
    def of_share(cls, runs: np.ndarray) -> "Estimate":
        return cls(*np.clip(cls.over(runs), 0, 1).tolist())

    @classmethod
    def exactly(cls, value: float) -> "Estimate":
        return cls(value, value, value)

    def __format__(self, style: str) -> str:
        if self.low == self.high:
            return f"{self.mean:{style}}"
        return f"{self.mean:{style}} [{self.low:{style}}, {self.high:{style}}]"

    def verdict(self, least: float = -math.inf, most: float = math.inf) -> str:
        """Judges the claim that the true figure is from `least` to `most`."""
        if least <= self.low and self.high <= most:
            return "agrees"
        return "differs" if self.high < least or self.low > most else "unclear"

    def against_target(self, share: float) -> str:
        verdicts = {"agrees": "met", "differs": "missed", "unclear": "within the interval"}
        return f"{100 * share:.3g}%: {verdicts[self.verdict(least=share)]}"


def last_tests(tests: int) -> int:
    return max(tests // 10, 1)


def final_mean(curves: np.ndarray) -> np.ndarray:
    """float[seeds]: the mean over the last tests of float[seeds, tests]."""
    return curves[:, -last_tests(curves.shape[1]) :].mean(axis=1)


class Claim(NamedTuple):
    claim: str
    figure: str
    verdict: str


@dataclasses.dataclass(frozen=True)
class Report:
    title: str
    introduction: str
    claims: Mapping[str, Sequence[Claim]]
    """Tables by heading."""
    sections: Mapping[str, str]
    """Markdown by heading."""

    def markdown(self, command: str, quick: bool) -> str:
        origin = f"Written by `{command}{' --quick' * quick}` on JAX {jax.__version__}."
        if quick:
            origin += " **This is the quick size: its figures and verdicts are not the study's.**"
        rule = (
            "A claim *agrees* when our whole interval is in the range that it allows, *differs* when all "
            "of it is outside, and is otherwise *unclear*."
        )
        parts = [f"# {self.title}", self.introduction, f"{origin} {rule}" if self.claims else origin]
        for heading, claims in self.claims.items():
            parts += [f"## {heading}", table(CLAIMS_HEADER, claims)]
        for heading, text in self.sections.items():
            parts += [f"## {heading}", text]
        return "\n\n".join(part.strip() for part in parts) + "\n"


@dataclasses.dataclass(frozen=True)
class Study:
    """What `jaxgames reproduce` needs to know about a study.

    Attributes:
        name: Its name on the command line.
        run: `run(folder, quick)` writes the data and plots into the folder, and returns the report.
        resumes: Whether it saves each finished run, so that the same command continues a stopped study.
    """

    name: str
    run: Callable[[Path, bool], Report]
    resumes: bool = False


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
