"""Dice against the time spent annotating: YoloCurvSeg's Figure 13. It needs matplotlib."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from curvtool.tables.records import Record
from curvtool.tables.spec import Table

# Seven shapes and ten colours give seventy pairs.
MARKERS = "osD^vPX"


def dice_against_time(table: Table, cells: Sequence[Record]) -> Figure:
    """A panel a data set, of cells with an annotation time. Ours are filled, the paper's hollow."""
    datasets = list(dict.fromkeys(cell["dataset"] for cell in cells))
    labels = list(dict.fromkeys(cell["row"] for cell in cells))
    looks = zip(cycle(MARKERS), cycle(map(colormaps["tab10"], range(10))))
    styles: dict[str, dict[str, Any]] = {
        label: dict(marker=marker, color=colour, linestyle="", markersize=7)
        for label, (marker, colour) in zip(labels, looks, strict=False)
    }
    columns = -(-len(labels) // 22)
    figure = Figure((4.2 * len(datasets) + 2.8 * columns, 5.2), layout="constrained")
    for axes, dataset in zip(
        figure.subplots(1, len(datasets), squeeze=False)[0], datasets, strict=True
    ):
        for cell in (cell for cell in cells if cell["dataset"] == dataset):
            minutes, style = cell["annotation_minutes"], styles[cell["row"]]
            if cell.get("dice_published") is not None:
                axes.plot(minutes, cell["dice_published"], markerfacecolor="none", **style)
            if cell["dice"] is not None:
                axes.errorbar(minutes, cell["dice"], cell["dice_std"], **style)
        axes.set(xscale="log", xlabel="Annotation time (minutes)", ylabel="Dice (%)")
        axes.set_title(table.protocol[dataset].title or dataset, parse_math=False)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        low, high = axes.dataLim.intervalx
        axes.set_xlim(min(low / 2, 1), high * 2.5)
        axes.grid(alpha=0.3)
    handles = [Line2D([], [], **style) for style in styles.values()]
    legend = figure.legend(handles, labels, loc="outside right upper", ncols=columns, fontsize=8)
    for text in legend.get_texts():
        text.set_parse_math(False)
    legend.set_title("Filled: ours. Hollow: published.")
    legend.get_title().set_fontsize(8)
    return figure
