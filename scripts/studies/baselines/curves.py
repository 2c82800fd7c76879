"""Learning curves side by side, on logarithmic axes."""

from pathlib import Path

import numpy as np

from jaxgames.agents.reports import figures
from jaxgames.agents.reports.comparison import Tested, compared


def draw_against_time(
    path: Path, settings: list[Tested], metric: str, *others: str, ranges: bool = False
) -> None:
    """`others` are further axes, each with a panel before that of the seconds.

    With `ranges`, a band goes from the lowest seed to the highest, and so stays on a logarithmic axis.
    """
    names = [x.name for x in settings]
    with figures.figure(
        path, columns=len(others) + 1, size=(4.5 if others else 7, 4), dpi=160, sharey=True
    ) as (panels,):
        for axes, by in zip(panels, (*others, "seconds"), strict=True):
            curves = compared(settings, metric, by).curves
            for curve, setting in zip(curves, settings, strict=True) if ranges else ():
                curve[2:] = np.sort([seed[metric] for seed in setting.seeds], axis=0)[[0, -1]]
            figures.draw_curves(axes, metric, by, zip(names, curves, strict=True))
            ends = np.log10([min(x[0, 0] for x in curves), max(x[0, -1] for x in curves)])
            axes.set(xlim=(10 ** np.floor(ends[0]), 10 ** np.ceil(ends[1])), xscale="log")
            axes.label_outer()
        panels[0].figure.legend(
            panels[0].get_lines(), names, loc="outside lower center", ncols=3, handlelength=3.5
        )
