"""One look for every figure. matplotlib is slow to import, so it is loaded on use."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from jaxgames.agents.reports.columns import AXES, column

_COLOURS = "#0072B2", "#009E73", "#D55E00", "#CC79A7", "#000000", "#56B4E9", "#E69F00"
"""Okabe and Ito's, for colour-blind readers, without the yellow, which is faint on white."""
_MARKERS, _LINES = "os^DvPX", ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))


@contextlib.contextmanager
def figure(
    path: Path,
    rows: int = 1,
    columns: int = 1,
    size: tuple[float, float] = (5.5, 3.6),
    dpi: int = 110,
    **shared: Any,
) -> Iterator[Any]:
    """Gives a [rows, columns] array of axes, each of `size` inches, and saves them when the block ends."""
    from matplotlib import style
    from matplotlib.figure import Figure

    look = {"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False, "font.size": 9}
    look["pdf.fonttype"] = 42  # Many publishers refuse the default, Type 3.
    with style.context(look | {"axes.prop_cycle": f"cycler(color={_COLOURS})"}):
        canvas = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        yield canvas.subplots(rows, columns, squeeze=False, **shared)
        canvas.savefig(path, dpi=dpi)


def draw_band(
    axes: Any, x: ArrayLike, mean: ArrayLike, low: ArrayLike, high: ArrayLike, label: str, **style: Any
) -> None:
    """A curve inside its interval."""
    (line,) = axes.plot(
        x, mean, label=as_text(label), **{"linewidth": 1.3, "marker": ".", "markersize": 2} | style
    )
    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    axes.grid(True, alpha=0.3)


def draw_curves(axes: Any, metric: str, by: str, curves: Iterable[tuple[str, Any]]) -> None:
    """Each is a label with its axis, mean and two ends. Their lines and markers differ, for print in grey."""
    from matplotlib.ticker import PercentFormatter

    for number, (label, (x, mean, low, high)) in enumerate(curves):
        style = {"linestyle": _LINES[number % len(_LINES)], "marker": _MARKERS[number % len(_MARKERS)]}
        marks = {"markersize": 4, "markevery": slice(len(x) - 1, None, -max(len(x) // 10, 1))}
        draw_band(
            axes, x, mean, low, high, label, **style, **marks, fillstyle="none" if number % 2 else "full"
        )
    axes.set(xlabel=AXES[by], ylabel=as_text(column(metric).label))
    axes.set_xlim(left=0)
    if by != "seconds":
        count_ticks(axes.xaxis)
    if metric == "gap":
        axes.set_yscale("symlog", linthresh=1e-5)
        axes.set_ylim(bottom=0)
    elif metric == "nash_conv":  # An interval may reach down to 0.
        means = np.concatenate([line.get_ydata() for line in axes.get_lines()])
        axes.set(
            yscale="log",
            ylim=(np.nanmin(means.clip(1e-7), initial=1) / 2, np.nanmax(means, initial=1e-6) * 2),
        )
    elif column(metric).style.endswith("%"):
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def as_text(label: str) -> str:
    """matplotlib would read mathematics between dollars."""
    return label.replace("$", r"\$")


def count_ticks(axis: Any) -> None:
    """Writes 2M for 2,000,000."""
    from matplotlib.ticker import EngFormatter

    axis.set_major_formatter(EngFormatter(sep=""))
