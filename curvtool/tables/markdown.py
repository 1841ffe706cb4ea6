"""A table's cells as Markdown: a summary, then each data set in full."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from curvtool.evaluation.summary import UNITS
from curvtool.tables.records import Record
from curvtool.tables.spec import Table
from curvtool.utils.console import duration


def markdown(table: Table, cells: Sequence[Record], settings: str) -> str:
    """The columns that no row fills are left out."""
    lines = [f"# {_plain(table.title or table.path.stem)}", "", _plain(settings)]
    datasets = list(dict.fromkeys(cell["dataset"] for cell in cells))
    if len(datasets) > 1:
        lines += _summary(table, datasets, cells)
    for dataset in datasets:
        rows = [_texts(table, cell) for cell in cells if cell["dataset"] == dataset]
        heads = [head for head in rows[0] if head == "Dice" or any(row[head] for row in rows)]
        lines += ["", f"## {_title(table, dataset)}", ""]
        lines += _grid(heads, [[row[head] for head in heads] for row in rows])
    if any(cell["reused"] for cell in cells):
        lines += ["", "A time with > leaves out training that was cached or resumed."]
    return "\n".join(lines) + "\n"


def _summary(table: Table, datasets: Sequence[str], cells: Sequence[Record]) -> list[str]:
    """Rows by data sets."""
    texts = {(cell["row"], cell["dataset"]): _headline(cell) for cell in cells}
    rows = [
        [_plain(label), *(texts.get((label, dataset), "") for dataset in datasets)]
        for label in dict.fromkeys(cell["row"] for cell in cells)
    ]
    legend = "Mean Dice, or line F1 where marked L. The worst run is in brackets."
    if any(0 < cell["runs"] < cell["planned"] for cell in cells):
        legend += " A cell with … lacks some of its runs."
    heads = ["Row", *(_title(table, dataset) for dataset in datasets)]
    return ["", "## Summary", "", *_grid(heads, rows), "", legend]


def _headline(cell: Record) -> str:
    if (mean := cell[cell["headline"]]) is None:
        return ""
    text = "L " * (cell["headline"] == "line_f1") + f"{mean:.1f}"
    text += f" ({cell['worst']:.1f})" * (cell["runs"] > 1)
    return text + " …" * (cell["runs"] < cell["planned"])


def _title(table: Table, dataset: str) -> str:
    return _plain(table.protocol[dataset].title or dataset)


def _grid(heads: list[str], rows: Sequence[list[str]]) -> list[str]:
    columns = []
    for head, *texts in zip(heads, *rows, strict=True):
        width, is_text = max(3, *map(len, [head, *texts])), head in ("Row", "Note")
        column = [text.ljust(width) if is_text else text.rjust(width) for text in [head, *texts]]
        column.insert(1, "-" * (width - 1) + ("-" if is_text else ":"))
        columns.append(column)
    return [f"| {' | '.join(line)} |" for line in zip(*columns, strict=True)]


def _texts(table: Table, cell: Mapping[str, Any]) -> dict[str, str]:
    def number(key: str, before: str = "") -> str:
        return "" if cell.get(key) is None else f"{before}{cell[key]:.2f}"

    texts = {"Row": _plain(cell["row"])}
    for key in table.scores:
        texts[UNITS[key][0]] = number(key) + number(f"{key}_std", " ± ")
        texts[f"Paper's {UNITS[key][0]}"] = number(f"{key}_published")
    is_short = cell["runs"] < cell["planned"]
    on = "" if cell["device"] in ("", "cpu") else f" ({cell['device']})"
    return texts | {
        "Runs": f"{cell['runs']} of {cell['planned']}" if is_short else str(cell["runs"] or ""),
        "Time": "> " * cell["reused"] + duration(cell["seconds"]) if cell["runs"] else "",
        "Threads": cell["threads"] + on,
        "Note": cell["note"],
    }


def _plain(text: str) -> str:
    """On one line, and with nothing that Markdown or HTML would act on."""
    return re.sub(r"([\\|<*`\[$~]|&(?=#?\w+;)|\b_|_\b)", r"\\\1", " ".join(text.split()))
