"""A table's finished runs as records, and the records as Markdown."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from curvtool.evaluation.scores import SCORES
from curvtool.evaluation.summary import UNITS
from curvtool.tables.perform import RESULT
from curvtool.tables.runs import Cell, Run
from curvtool.tables.spec import Table
from curvtool.utils.console import duration
from curvtool.utils.files import read_json

Record = dict[str, Any]
COSTS = ("images", "seconds", "cpu_seconds", "reused", "threads", "device")


def run_record(cell: Cell, run: Run, root: Path, error: str = "") -> Record:
    """Scores are in percent, and ASSD in pixels, as the papers give them."""
    path = root / run.name / RESULT
    result = read_json(path) if path.exists() else {}
    scores = {key: result.get("scores", {}).get(key) for key in SCORES}
    return dict(
        dataset=cell.dataset,
        row=cell.row.label,
        method=cell.row.method,
        traced=run.traced,
        seed=run.seed,
        state="finished" if result else "failed" if error else "missing",
        **{key: None if v is None else v * UNITS[key][1] for key, v in scores.items()},
        **{key: result.get(key) for key in COSTS},
        options=json.dumps(run.options, ensure_ascii=False, default=str),
        folder=run.name,
        error=error,
    )


def cell_record(table: Table, cell: Cell, runs: Sequence[Record]) -> Record:
    """Means over the finished runs, with the sample deviation where there are several."""
    done = [run for run in runs if run["state"] == "finished"]
    record: Record = dict(dataset=cell.dataset, row=cell.row.label, runs=len(done))
    record["planned"], notes = len(runs), []
    published = table.published(cell.row, cell.dataset)
    for key in table.scores:
        values = [run[key] for run in done if run[key] is not None]
        record[key] = float(np.mean(values)) if values else None
        record[f"{key}_std"] = float(np.std(values, ddof=1)) if len(values) > 1 else None
        if key in table.published_scores:
            record[f"{key}_published"] = published.get(key)
        if undefined := len(done) - len(values):
            notes.append(f"{UNITS[key][0]} undefined in {undefined}")
    if failed := sum(run["state"] == "failed" for run in runs):
        notes.append(f"{failed} failed")
    if not runs:
        notes.append("no data" if cell.absent else "failed" if cell.error else "published only")
    # A run that found its training in the cache says nothing of how long that takes.
    timed = [run for run in done if not run["reused"]] or done
    return record | dict(
        seconds=float(np.mean([run["seconds"] for run in timed])) if timed else None,
        reused=timed[0]["reused"] if timed else None,
        threads=" ".join(sorted({str(run["threads"]) for run in timed})),
        device=" ".join(sorted({run["device"] for run in timed})),
        annotation_minutes=cell.row.annotation_minutes(table.protocol[cell.dataset]),
        note=", ".join(notes),
    )


def markdown(table: Table, cells: Sequence[Record], settings: str) -> str:
    """One table a data set. The columns that no row fills are left out."""
    lines = [f"# {_plain(table.title or table.path.stem)}", "", _plain(settings)]
    for dataset in table.datasets:
        rows = [_texts(table, cell) for cell in cells if cell["dataset"] == dataset]
        if not rows:
            continue
        heads = [head for head in rows[0] if head == "Dice" or any(row[head] for row in rows)]
        grid = [heads, *([row[head] for head in heads] for row in rows)]
        widths = [max(3, *map(len, column)) for column in zip(*grid, strict=True)]
        grid.insert(1, ["-" * width for width in widths])
        for index, (head, width) in enumerate(zip(heads, widths, strict=True)):
            is_text = head in ("Row", "Note")
            grid[1][index] = "-" * (width - 1) + ("-" if is_text else ":")
            for line in grid:
                line[index] = line[index].ljust(width) if is_text else line[index].rjust(width)
        lines += ["", f"## {_plain(table.protocol[dataset].title or dataset)}", ""]
        lines += [f"| {' | '.join(line)} |" for line in grid]
    if any(cell["reused"] for cell in cells):
        lines += ["", "A time with > leaves out training that was cached or resumed."]
    return "\n".join(lines) + "\n"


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
